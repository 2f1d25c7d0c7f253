import json
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from crewroom import protocol
from crewroom.actions import retention
from crewroom.actions.automations import pruning
from crewroom.actions.resume import retry_run
from crewroom.actions.retention import erase_old_transcripts, set_retention
from runs.models import Automation, Conversation, Entry, Firing, Run, RunEvent, TeamRun, ToolUse, TrackerEvent
from runs.retention import Retention
from tests.model_api.conftest import model  # noqa: F401
from tests.model_api.crew import agent_on, ask
from tests.support.automations import Sender
from tests.support.cast import fresh, let_leases_lapse, mention, open_chat, open_issue, run_of, run_with
from tests.support.importing import imported
from tests.support.rest import Api, body_of
from tests.support.scripted_model.steps import Say
from tests.support.team_runs import begin, make_desk, play_desk, spend
from tests.support.teams import call, end_turn, start_all
from workspace.errors import Invalid
from workspace.inputs import parse

PRIVATE = "PRIVATE-WORDS"


def age(days):
    Run.objects.exclude(finished_at=None).update(finished_at=timezone.now() - timedelta(days=days))
    TeamRun.objects.exclude(ended_at=None).update(ended_at=timezone.now() - timedelta(days=days))


def keep_for(by, days):
    set_retention(by=by, retention=Retention(transcript_days=days))


def holders_of(text):
    """Every column of every table, so that a new copy of a transcript can't be forgotten."""
    tables = [table for app in ("runs", "workspace", "agents") for table in apps.get_app_config(app).get_models()]
    rows = ((table.__name__, row) for table in tables for row in table.objects.values())
    return {f"{name}.{column}" for name, row in rows for column, value in row.items() if text in str(value)}


def work_in_private(computer, steps=3):
    work = computer.start()
    said = [protocol.Text(kind="thought", text=PRIVATE)] * steps
    computer.report(work, *said, protocol.ToolCall(id="one", title=PRIVATE, output=PRIVATE))
    computer.ask(work, command=PRIVATE)
    call(work, "search_issues", query=PRIVATE)
    spend(computer, work, 0.5)
    return work


@pytest.mark.parametrize(("given", "days"), [(30, 30), (" 30 ", 30), ("", None), (None, None), (3650, 3650)])
def test_a_period_is_whole_days_or_nothing(given, days):
    assert parse(Retention, {"transcript_days": given}).transcript_days == days


@pytest.mark.parametrize("given", [0, -1, 3651, True, 1.5, "1,000", "²", "never", [30], "9" * 5000])
def test_no_period_is_guessed(given):
    with pytest.raises(Invalid, match="whole number of days"):
        parse(Retention, {"transcript_days": given})


def test_an_old_transcript_goes_and_the_rest_stays(admin, ada, stranger, issue, computer, shared_agent, pages):
    api, run = Api.of(admin), mention(ada, issue, shared_agent)
    computer.finish(work_in_private(computer), "The answer.")
    age(40)
    keep_for(stranger, 1)
    erase_old_transcripts()
    before = api.get(f"/v1/runs/{run.pk}").json()
    assert before["prompt"] and holders_of(PRIVATE) >= {"RunEvent.data", "Approval.call", "ToolUse.arguments"}

    def foreseen(days):
        return api.patch("/v1/retention", transcript_days=days, dry_run=True).json()["to_erase"]["runs"]

    assert [foreseen(41), foreseen(39), foreseen(None)] == [0, 1, 0]
    assert "1 run<" in pages(admin).submit("/settings/retention/preview", transcript_days="30").content.decode()
    assert [api.patch("/v1/retention").status_code, pages(admin).post("/settings/retention").status_code] == [400, 400]
    assert Api.of(ada).patch("/v1/retention", transcript_days=1, dry_run=True).status_code == 403
    assert pages(ada).post("/settings/retention", transcript_days="1").status_code == 403
    assert api.get("/v1/retention").json()["transcript_days"] is None

    pages(admin).submit("/settings/retention", transcript_days="30")
    recent = run_with(ada, shared_agent, "Again")
    computer.finish(computer.start())
    erase_old_transcripts()

    after = api.get(f"/v1/runs/{run.pk}").json()
    assert {name for name in after if after[name] != before[name]} == {"prompt", "erased_at", "erased_reason"}
    assert (after["output"], after["cost_usd"], after["prompt"]) == ("The answer.", 0.5, None)
    assert "older than the workspace keeps" in after["erased_reason"]
    assert not holders_of(PRIVATE) and recent.events.exists() and fresh(recent).prompt
    page = pages(ada).text(f"/runs/{run.pk}")
    assert "were erased on" in page and "The answer.</p>" in page and "data-transcript" not in page
    assert [len(api.all(f"/v1/runs/{run.pk}/{part}")) for part in ("events", "approvals", "tool-uses")] == [0, 1, 1]
    assert api.get("/v1/retention").json()["to_erase"]["runs"] == 0

    imported(stranger, body_of(api.get("/v1/export")))
    assert Run.objects.filter(workspace=stranger.workspace_id, erased_at__isnull=False).count() == 1


def test_it_erases_in_small_steps_and_stops_when_the_period_is_lifted(admin, ada, computer, shared_agent, monkeypatch):
    for _ in range(2):
        run = run_with(ada, shared_agent, "Look")
        computer.finish(work_in_private(computer, steps=20))
    age(40)
    run.update(finished_at=timezone.now() - timedelta(days=41))  # or either could be taken for the older
    keep_for(admin, 30)
    left = [RunEvent.objects.count()]

    def between_transactions():
        left.append(RunEvent.objects.count())
        if Run.objects.filter(has_transcript=False).exists():
            keep_for(admin, None)

    monkeypatch.setattr(retention, "RUNS", 1)
    monkeypatch.setattr(retention, "EVENTS", 10)
    monkeypatch.setattr(retention, "let_others_write", between_transactions)
    erase_old_transcripts()

    assert left == [50, 40, 30, 25]
    assert Run.objects.filter(erased_at=None).count() == 1


def test_what_waits_goes_on_and_what_is_reported_late_is_erased_too(admin, ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    silent = work_in_private(computer)
    let_leases_lapse()
    other = open_issue(ada).issue
    mention(ada, other, shared_agent)
    work = computer.start()
    computer.report(work, protocol.Session(id="its-own", resumed=False))
    failed = computer.finish(work, outcome="failed", reason="It broke.")
    waiting = run_with(ada, shared_agent, "Wait")
    approval = computer.ask(computer.start())
    Run.objects.update(created_at=timezone.now() - timedelta(days=50))
    age(40)
    keep_for(admin, 30)
    erase_old_transcripts()

    assert (fresh(waiting).erased_at, fresh(approval).call["title"]) == (None, "rm -r build")
    assert run_of(silent).erased_at and fresh(failed).erased_at
    retry_run(by=ada, run=failed)
    again = computer.start()
    assert again.resume_session == "its-own" and "please look" in again.prompt
    computer.report(silent, protocol.Text(kind="thought", text=PRIVATE))
    assert computer.finish(silent, "Back again.").status == "succeeded"
    age(40)
    erase_old_transcripts()
    assert not holders_of(PRIVATE)


def test_a_teams_values_go_only_once_its_whole_run_is_old(admin, ada, computer, pages):
    desk = make_desk(ada, computer)
    done = begin(ada, desk.team, given="Refund it")
    play_desk(computer, order=PRIVATE)
    at_work, leading = begin(ada, desk.team), start_all(computer)["intake"]
    call(leading, "refund_request", order="B-2")
    end_turn(computer, leading)
    lines, calls = Entry.objects.count(), ToolUse.objects.count()
    age(40)
    keep_for(admin, 30)
    erase_old_transcripts()

    assert holders_of(PRIVATE) == {"Run.output"}  # each member's answer
    assert (Entry.objects.count(), ToolUse.objects.count()) == (lines, calls)
    assert not at_work.runs.exclude(erased_at=None) and "B-2" in start_all(computer)["cashier"].prompt
    assert "were erased on" in pages(ada).text(f"/team-runs/{done.pk}")
    shown = Api.of(ada).get(f"/v1/team-runs/{done.pk}").json()
    assert shown["erased_reason"] and shown["output"] == f"Order {PRIVATE} is settled."


def test_a_chat_on_a_model_api_goes_on_from_its_messages(transactional_db, admin, model):  # noqa: F811
    agent = agent_on(admin, model)
    chat = open_chat(admin, agent)
    ask(admin, agent, model, Say("Noted: 42."), chat=chat, text="Remember my number")
    age(40)
    keep_for(admin, 30)
    erase_old_transcripts()
    assert not Conversation.objects.exists()

    run = ask(admin, agent, model, Say("It is 42."), chat=chat, text="Which was it?")

    assert (run.status, run.output, run.resumed) == ("succeeded", "It is 42.", False)
    assert "Noted: 42." in json.dumps(json.loads(Conversation.objects.get().messages)[0])


def test_old_firings_are_pruned_but_a_delivery_still_counts_once(ada, issue, shared_agent, monkeypatch):
    sender, long_ago = Sender(ada, shared_agent), timezone.now() - timedelta(days=91)
    assert [sender.send(id) for id in ("waits", "old", "older", "last")] == [202] * 4
    waits, old, older, kept = Firing.objects.order_by("created_at")
    for days, firing in enumerate([kept, old, older, waits]):
        state = "pending" if firing == waits else "ended"
        Firing.objects.filter(pk=firing.pk).update(created_at=long_ago - timedelta(days=days), state=state)
    Automation.objects.update(created_at=long_ago)
    for at in (long_ago, timezone.now()):
        TrackerEvent.objects.create(kind="issue_created", issue=issue, actor=ada.actor, status="todo", created_at=at)
    monkeypatch.setattr(pruning, "ALWAYS_KEPT", 1)
    monkeypatch.setattr(pruning, "AT_ONCE", 1)

    pruning.prune_automations()

    assert set(Firing.objects.all()) == {waits, kept} and TrackerEvent.objects.count() == 1
    assert sender.post(b"{}", sender.signed("old", b"{}")).json() == {"id": str(old.pk), "repeated": True}
