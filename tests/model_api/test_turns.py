"""Whole turns, through the real Anthropic and OpenAI clients."""

import json

import pytest

from crewroom.actions.approvals import decide_approval
from runs.models import Conversation, RunEvent
from tests.model_api.crew import agent_on, ask, execute, said, shown
from tests.support.cast import configure, fresh, open_chat, open_issue, tell
from tests.support.mcp_shop import SHOP_KEY, shop_on_a_port
from tests.support.scripted_model.provider import KEY
from tests.support.scripted_model.steps import Call, Once, Refuse, Reply, Say, Think
from workspace.models import Issue

pytestmark = pytest.mark.django_db(transaction=True)
SECRET = "agents-own-secret-51"
# The effort in each API's own terms, and what 300 tokens in, 1,000 from the cache and 30 out cost.
KINDS = {
    "anthropic": ({"output_config": {"effort": "low"}, "cache_control": {"type": "ephemeral", "ttl": "5m"}}, 0.00165),
    "openai": ({"reasoning": {"effort": "low", "summary": "auto"}, "store": False}, 0.00112),
    "openai_compatible": ({"reasoning_effort": "low", "max_tokens": 32_000}, None),
}


def test_each_api_thinks_calls_tools_is_priced_and_remembers(owner, model, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "servers-own")
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Key: servers-own\nAuthorization: servers-own")

    for kind, (settings, cost) in KINDS.items():
        agent = agent_on(owner, model, kind, default_effort="low", env={"KEY": SECRET})
        chat, wrong = open_chat(owner, agent), [Call("search_issues", '{"query": '), Call("no_such_tool", {})]
        first = Reply(Think("Let me see."), Say(f"({KEY})"), Call("create_issue", {"title": kind}), *wrong)
        second = Reply(Call("search_issues", {"query": kind}), cached=1000)
        run = ask(owner, agent, model, first, second, Say(f"It is {SECRET}\0."), chat=chat)

        assert (run.status, run.output, said(run, "thought")) == ("succeeded", "It is [secret].", "Let me see."), kind
        assert said(run) == "([secret])It is [secret]." and Issue.objects.filter(title=kind).count() == 1
        calls = {call["id"]: (call["title"], call["status"]) for call in shown(run, "tool_call")}
        assert [status for _, status in calls.values()] == ["completed", "failed", "failed", "completed"]
        assert "not a valid JSON object" in model.requests[1].text and "no such tool" in model.requests[1].text
        assert (run.input_tokens, run.output_tokens, run.cost_usd) == (300, 30, cost and pytest.approx(cost))
        assert ("price isn't known" in str(shown(run, "notice"))) == (cost is None)
        assert all(request.body.items() >= settings.items() for request in model.requests)
        assert "servers-own" not in json.dumps([request.headers for request in model.requests])

        later = ask(owner, agent, model, Say("Again."), chat=chat, text="And now?")
        assert later.resumed and "Let me see." in model.requests[0].text and "And now?" in model.requests[0].text
    assert Conversation.objects.count() == len(KINDS)
    assert not [event for event in RunEvent.objects.all() if KEY in str(event.data) or SECRET in str(event.data)]

    plain = agent_on(owner, model, "openai", provider={"name": "Old"}, model="gpt-4.1", default_effort="low")
    assert ask(owner, plain, model, Say("Fine.")).output == "Fine." and "reasoning" not in model.requests[0].body
    configure(owner, plain, model="")
    unverified = Once(Refuse(400, "Your organization must be verified to generate reasoning summaries."))
    assert ask(owner, plain, model, unverified, Say("Fine.")).output == "Fine."
    assert model.requests[1].body["reasoning"] == {"effort": "low"}


def test_a_question_and_an_approval_park_it_and_it_goes_on_with_what_it_knew(owner, model, settings, tmp_path):
    ledger = tmp_path / "ledger"
    with shop_on_a_port(ledger) as url:
        settings.PRIVATE_HOSTS = [model.host, url.split("/")[2]]
        servers = [{"name": "shop", "url": url, "headers": {"X-Key": SHOP_KEY}}, {"name": "local", "command": "mcp"}]
        contracts = {"shop.find": {"effect": "read"}}
        agent = agent_on(owner, model, mcp_servers=servers, tool_contracts=contracts, side_effect_policy="confirm")
        chat, refund = open_chat(owner, agent), Call("shop__refund", {"order": "A1"})
        steps = Call("shop__find", {"order": "A1"}), Call("ask_person", {"question": "Refund it?"}), Say("Asked.")
        run = ask(owner, agent, model, *steps, chat=chat)
        assert (run.status, run.reason) == ("waiting", "Waiting for an answer: Refund it?")
        assert "without the MCP server local" in run.warning and "daemon" in run.warning

        model.script(refund, Say("Waiting."))
        assert tell(owner, chat, "Yes, do.") == run
        execute(agent)
        assert "FOUND A1 with [secret]" in model.requests[0].text and "Yes, do." in model.requests[0].text
        assert fresh(run).status == "waiting" and not ledger.exists()

        model.script(refund, Say("Refunded."))
        decide_approval(by=owner, approval=run.approvals.get(), allowed=True)
        execute(agent)

    assert (fresh(run).output, ledger.read_text(), fresh(run).input_tokens) == ("Refunded.", "A1\n", 700)


def test_a_small_model_is_asked_less_until_it_can_chat(owner, model):
    free = {"api_key": "", "input_price_usd": 0, "output_price_usd": 0}
    agent = agent_on(owner, model, "openai_compatible", provider=free, default_effort="low")
    chat, too_long = open_chat(owner, agent), Once(Refuse(400, "request exceeds the available context size"))
    refusals = ('"tiny" does not support thinking', "tiny does not support tools", "max_tokens is too large: 32000")

    run = ask(owner, agent, model, *(Once(Refuse(400, words)) for words in refusals), Say("First."), chat=chat)
    last = model.requests[-1]
    assert (run.output, run.cost_usd, last.max_tokens) == ("First.", 0, 8000) and "takes no tools" in run.warning
    assert not {"tools", "reasoning_effort"} & last.body.keys() and "authorization" not in last.headers

    ask(owner, agent, model, Say("Second."), chat=chat)
    run = ask(owner, agent, model, too_long, Reply(Say("Thi"), end="length"), Say("Third."), chat=chat)
    assert run.output == "Third." and "First." not in model.requests[-1].text and "Second." in model.requests[-1].text

    # A conversation that the provider refuses, or that can't be read, is begun afresh with the thread.
    run = ask(owner, agent, model, Once(Refuse(400, "Invalid signature")), Say("Fourth."), chat=chat)
    assert run.output == "Fourth." and len(model.requests[-1].body["messages"]) == 1
    Conversation.objects.update(messages="[{")
    run = ask(owner, agent, model, Say("Fifth \ud83d."), chat=chat)
    assert (run.output, run.resumed) == ("Fifth \ufffd.", False) and "First." in model.requests[0].text
    assert ask(owner, agent, model, Say("Sixth."), chat=chat).resumed

    long = open_issue(owner, description="word " * 30_000).issue
    run = ask(owner, agent, model, Call("get_issue", {"key": long.key}), too_long, Say("Read."))
    sizes = [len(request.body["messages"][-1]["content"]) for request in model.requests[1:]]
    assert run.output == "Read." and sizes == [60_000, 20_000]

    configure(owner, agent, max_tokens=1000)
    assert ask(owner, agent, model, Say("Never.")).limit == "tokens" and not model.requests
