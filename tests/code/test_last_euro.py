"""Real runs, gateways and a server, racing for what is left of a month's budget."""

import json
import sys
import time
from pathlib import Path

import pytest

from tests.support.scripted_model import ScriptedModel

TOOL = f"tool={sys.executable} {Path(__file__).parents[1] / 'daemon/scripted_tool.py'}"
CALL_EUR = 0.9 * (10 * 3 + 4000 * 15) / 1e6  # at that model's list price


@pytest.mark.parametrize("whose", ["workspace", "agent"])
def test_ten_runs_that_never_stop_pass_the_last_euro_by_one_call_at_most(installation, whose):
    model, calls = ScriptedModel(), []

    def answer(request):
        calls.append(request)
        time.sleep(0.05)  # the provider's latency, in which other runs could slip through
        return 200, {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 10, "output_tokens": 4000}}

    model.routes["/v1/messages"] = answer
    ada = installation.person("Ada", "owner", workspace=f"racing-{whose}")
    flags = ("--no-detect", "--sandbox=off", f"--acp={TOOL}", f"--model-url={model.url}")
    daemon = installation.start_daemon(ada, *flags, state=f"racing-{whose}")
    ada.patch("/v1/budget", monthly_budget_eur=1 if whose == "workspace" else 200)
    settings = {"max_concurrent_runs": 10, "monthly_budget_eur": 1 if whose == "agent" else None}
    agent = ada.post("/v1/agents", name="Spender", **settings)
    keys, script = [ada.new_issue() for _ in range(10)], json.dumps([{"call_model": f"{model.url}/v1/messages"}])
    queued = [ada.mention(key, agent, f"\n{script}") for key in keys]

    ada.patch(f"/v1/agents/{agent['id']}", runtime=ada.runtimes("tool")["tool"]["id"])  # now all ten start together
    runs = [ada.run_in(run, seconds=60) for run in queued]

    assert {(run["status"], run["limit"]) for run in runs} == {("failed", "month")}
    assert 1 <= len(calls) * CALL_EUR < 1 + CALL_EUR
    assert ada.get("/v1/budget")["spent_eur"] == pytest.approx(len(calls) * CALL_EUR)
    assert "budget of €1.00" in ada.comment(keys[0], f"@{agent['slug']} again")["refused"][0]["reason"]
    installation.stop(daemon)
    model.close()


def test_where_a_call_costs_nothing_the_token_limit_still_stops_the_run(installation):
    model, calls = ScriptedModel(), []
    reply = {"model": "home-made", "usage": {"input_tokens": 10, "output_tokens": 4000}}
    model.routes["/v1/messages"] = lambda request: calls.append(request) or (200, reply)
    ada = installation.person("Ada", "owner", workspace="free")
    flags = ("--no-detect", "--sandbox=off", f"--acp={TOOL}", f"--model-url={model.url}")
    daemon = installation.start_daemon(ada, *flags, state="free")
    agent = ada.post("/v1/agents", name="Talker", max_tokens=10_000, runtime=ada.runtimes("tool")["tool"]["id"])

    script = json.dumps([{"call_model": f"{model.url}/v1/messages"}])
    run = ada.run_in(ada.mention(ada.new_issue(), agent, f"\n{script}"))

    assert (run["limit"], run["cost_eur"], len(calls)) == ("tokens", None, 3)
    installation.stop(daemon)
    model.close()
