"""A run that is cut among its calls goes on from Crewroom's record of them, and a call with no reply stays open."""

import asyncio
from importlib import import_module

import pytest

from crewroom.actions.upkeep import recover_from_restart
from tests.model_api.crew import agent_on, ask, execute
from tests.support.cast import fresh
from tests.support.mcp_bank import Bank
from tests.support.scripted_model.steps import Call, Reply, Say
from workspace.models import Issue

pytestmark = pytest.mark.usefixtures("transactional_db")
PAY = Call("bank__pay", {"to": "A-17"})


def payer(owner, model):
    bank = {"mcp_servers": [{"name": "bank", "url": f"{model.url}/mcp"}], "side_effect_policy": "allow"}
    return agent_on(owner, model, "openai_compatible", provider={"input_price_usd": 1, "output_price_usd": 1}, **bank)


def test_it_goes_on_by_itself_when_every_call_that_was_made_has_its_result(owner, model, monkeypatch):
    module = import_module("crewroom.tasks.model_api.run")
    bank, agent, answer, runs = Bank(model), payer(owner, model), module.Tools.answer, []

    async def until_the_server_stops(tools, key, call, shown):
        if "Second" in str(call.args):
            runs[0].drop()
            await asyncio.Event().wait()
        return await answer(tools, key, call, shown)

    with monkeypatch.context() as patched:
        load = module.ModelRun._load
        patched.setattr(module.ModelRun, "_load", lambda run: runs.append(run) or load(run))
        patched.setattr(module.Tools, "answer", until_the_server_stops)
        filings = [Call("create_issue", {"title": title}) for title in ("First", "Second")]
        run = ask(owner, agent, model, Reply(filings[0], PAY, filings[1]))
    recover_from_restart(only_server=True)
    model.script(Say("Done."))
    execute(agent)

    first, paid, second = [said["content"] for said in model.requests[0].body["messages"] if said["role"] == "tool"]
    assert "It was made." in first and "ACM-1" in first and "PAID" in paid and "Make it again" in second
    assert (fresh(run).status, len(bank.calls), Issue.objects.count()) == ("succeeded", 1, 1)


@pytest.mark.parametrize(
    ("manner", "outcomes", "arrived"),
    [
        ("is silent", ["sent", "refused"], 1),
        ("hangs up", ["sent", "refused"], 1),
        ("has a bad gateway", ["sent", "refused"], 1),
        ("refuses the arguments", ["failed", "failed"], 2),
        ("says that it failed", ["failed", "failed"], 2),
        ("closes after listing", ["failed", "failed"], 0),
    ],
)
def test_a_call_is_open_and_not_sent_again_only_if_it_may_have_acted(
    owner, model, monkeypatch, manner, outcomes, arrived
):
    if manner == "is silent":
        monkeypatch.setattr("crewroom.tools.relay.CALL_SECONDS", 1)
    bank = Bank(model, manner)

    run = ask(owner, payer(owner, model), model, PAY, PAY, Say("It didn't work."))

    assert list(run.tool_uses.order_by("created_at").values_list("outcome", flat=True)) == outcomes
    assert len(bank.calls) == arrived and ("It may have acted" in model.requests[1].text) == ("sent" in outcomes)
