"""A webhook whose deliveries come back as changes."""

import pytest

from crewroom.actions import webhook_queue
from crewroom.actions.automations.clock import sweep_automations
from crewroom.actions.webhooks.changes import resend_failed
from runs.models import Run
from tests.support.automations import Sender, outcomes
from tests.support.cast import inbox_of, open_issue, say
from tests.support.webhooks import Hook


@pytest.mark.parametrize("work", ["run", "issue"])
def test_a_webhook_to_crewrooms_own_automation_starts_it_once(admin, ada, receiver, computer, shared_agent, work):
    inbound = Sender(ada, shared_agent, work=work)
    hook, passed_on = Hook(admin, receiver, secret=inbound.secret), 0
    open_issue(ada)

    for _ in range(4):
        hook.news()
        for request in receiver.received[passed_on:]:  # exactly as it was sent
            signed = {name: value for name, value in request.headers.items() if name.startswith("webhook-")}
            assert inbound.post(request.body, signed).status_code == 202
        passed_on = len(receiver.received)
        sweep_automations()
        while Run.objects.filter(status="queued").exists():
            computer.finish(computer.start())

    first, *echoes = outcomes(inbound.automation)
    assert first == "succeeded" and set(echoes) == {"skipped"} and Run.objects.count() == 1
    assert [request.payload["via_webhook"] for request in receiver.received] == [False, *[True] * len(echoes)]


@pytest.mark.parametrize("limit", ["MOST_AN_HOUR_OF_AN_ISSUE", "MOST_AN_HOUR"])
def test_a_program_that_answers_each_event_is_stopped_and_nothing_is_lost(
    hook, admin, ada, issue, monkeypatch, wait, limit
):
    monkeypatch.setattr(webhook_queue, limit, 3)
    say(ada, issue, "Hello")

    while hook.news():
        say(ada, issue, "Hello again")

    assert hook.statuses() == ["sent"] * 3 + ["failed"] and "may be a loop" in hook.log()[-1].last_error
    assert inbox_of(admin) == [("webhook", None)]
    resend_failed(by=admin, webhook=hook.webhook)
    assert hook.types() == ["comment.created"]
    wait(minutes=61)
    say(ada, issue, "Much later")
    assert hook.log()[-1].excess == ""
