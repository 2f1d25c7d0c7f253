"""Whatever a provider does, a run ends in a wait or in a reason that a person can act on."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from crewroom.actions.resume import retry_run
from tests.model_api.crew import agent_on, ask, execute, said
from tests.support.cast import configure, fresh
from tests.support.installation import wait_for
from tests.support.scripted_model.provider import KEY
from tests.support.scripted_model.steps import Call, Once, Refuse, Reply, Say
from workspace.models import Issue

pytestmark = pytest.mark.django_db(transaction=True)
AT_ONCE = {"Retry-After": "0"}


def test_each_failure_has_its_reason(owner, model, settings, monkeypatch):
    monkeypatch.setattr("crewroom.tasks.model_api.caller.PAUSES", (0, 0, 0))
    act = Call("create_issue", {"title": "From half a reply"})
    for kind in ("anthropic", "openai", "openai_compatible"):
        agent = agent_on(owner, model, kind)
        for step, status, words in [
            (Refuse(401, f"Bad key {KEY}"), "failed", "refused the key: “Bad key [secret]”. An admin can"),
            (Reply(Say("No."), end="refusal"), "failed", "declined to answer"),
            (Reply(Say("Long"), act, tokens_out=10**6), "failed", "cut off at 32,000 tokens"),
        ]:
            run = ask(owner, agent, model, step)
            assert (run.status, len(model.requests)) == (status, 1) and words in run.reason, (kind, run.reason)

        run = ask(
            owner, agent, model, Reply(Say("Hal"), act, end="cut"), Once(Refuse(529, "Overloaded")), Say("Whole.")
        )
        assert run.output == "Whole." and "broke before its reply was whole" in said(run, "notice"), kind
        assert run.input_tokens >= 200 and not Issue.objects.exists()

    assert "Start a new chat" in ask(owner, agent, model, Refuse(400, "maximum context length is 8 tokens")).reason
    assert "has no model local-model" in ask(owner, agent, model, Refuse(404, "Not found")).reason
    run = ask(owner, agent, model, Refuse(503, "Down", AT_ONCE))
    assert (run.status, len(model.requests), run.cost_usd) == ("waiting", 4, None) and "goes on by itself" in run.reason

    run = ask(owner, agent, model, Refuse(429, "Slow down", {"Retry-After": "1800"}))
    assert (run.status, len(model.requests)) == ("waiting", 1)
    assert timedelta(minutes=29) < run.resume_at - timezone.now() < timedelta(minutes=30)
    model.script(Say("Later."))
    retry_run(by=owner, run=run)
    execute(agent)
    assert fresh(run).output == "Later."

    configure(owner, agent, fallback_model="gpt-4.1")
    run = ask(owner, agent, model, Once(Refuse(402, "No credit")), Say("Instead."))
    execute(agent)
    assert (fresh(run).output, model.requests[1].body["model"]) == ("Instead.", "gpt-4.1")

    silent = Reply(Say("Then nothing."), until=threading.Event())
    run = ask(owner, agent, model, silent, stall_seconds=1)
    assert run.status == "failed" and "stalled" in run.reason
    wait_for("the stream to be closed", lambda: model.hung_up or not model.requests)
    assert ask(owner, agent, model, silent, max_seconds=0.1).limit == "time"

    settings.PRIVATE_HOSTS = []
    run = ask(owner, agent, model, Say("Never."))
    assert run.status == "failed" and f"CREWROOM_PRIVATE_HOSTS={model.host}" in run.reason and not model.requests
