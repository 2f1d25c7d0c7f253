"""A turn that was cut off, or whose call had no reply, holds its team until a person or the true reply settles it."""

import re
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from agents.config import Access
from crewroom import protocol
from crewroom.actions.cancel import cancel_run
from crewroom.actions.side_effects import end_call, rule_on_call
from crewroom.actions.teams.controls import stop_team_run
from crewroom.actions.teams.rounds import advance
from crewroom.actions.teams.settling import Settlement, settle_turn
from crewroom.actions.upkeep import recover_from_restart, sweep
from runs.models import ToolUse, Turn
from tests.support.cast import at_work, configure, edit, fresh, inbox_of, let_leases_lapse, run_of
from tests.support.teams import call, end_turn, journal_of, make_team, start_all, state_of
from workspace.errors import Conflict, Forbidden, Invalid, Unauthenticated

SHOP = {"mcp_servers": [{"name": "shop", "command": "shop"}], "side_effect_policy": "allow"}
ASKED = [("run_waiting", "ACM-1")]


@pytest.fixture
def desk(ada, computer, hire, issue):
    """The cashier is at work on what its leader has handed it."""
    lead, cashier = hire("Lead", "Cashier", **SHOP)
    [outcome] = edit(ada, issue, assignee=make_team(ada, lead, cashier).pk).outcomes
    leading = start_all(computer)["lead"]
    call(leading, "hand_off", member="cashier", task="Refund A-17")
    end_turn(computer, leading)
    work = start_all(computer)["cashier"]
    return SimpleNamespace(team_run=outcome.run.team_run, work=work, run=run_of(work), cashier=cashier)


def refund(work, order="A-17"):
    given = {"order": order}
    return rule_on_call(at_work(work), server="shop", tool="refund", arguments=given, digest=protocol.digest_of(given))


def reply(ruling):
    end_call(ToolUse.objects.filter(pk=ruling.use.pk), failed=False, result="REFUNDED")


def settle(by, run, *, go_on, verdict="done"):
    calls = dict.fromkeys(run.tool_uses.unanswered().values_list("pk", flat=True), verdict)
    settle_turn(by=by, run=run, given=Settlement(attempt=fresh(run).attempt, go_on=go_on, calls=calls))


def next_turns(desk, computer):
    sweep()
    advance(desk.team_run.pk)
    return start_all(computer)


def make_overdue():
    Turn.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))


def test_a_turn_that_ends_with_a_call_unanswered_waits_and_is_then_told(ada, computer, desk):
    refund(desk.work)
    assert "may have been made" in refund(desk.work).refusal
    assert end_turn(computer, desk.work, "It timed out.").status == "waiting"
    make_overdue()
    assert not next_turns(desk, computer) and state_of(desk.team_run).status == "waiting" and inbox_of(ada) == ASKED

    settle(ada, desk.run, go_on=True)

    again = next_turns(desk, computer)["cashier"]
    assert again.lease.run == desk.work.lease.run and run_of(again).untrusted and not inbox_of(ada)
    assert 'shop.refund with {"order": "A-17"}: It had no reply, and a person has checked that it was' in again.prompt
    assert "isn't made twice" in refund(again).refusal
    reply(other := refund(again, "B-2"))
    assert not other.refusal
    end_turn(computer, again)
    outcomes = [entry[5] for entry in journal_of(desk.team_run, "call", "decision", "result") if entry[2] == "cashier"]
    assert outcomes == ["done", "refused", "refused", "succeeded", "went_on", "succeeded"]
    said = desk.team_run.journal.get(kind="decision").detail
    assert said == "Ada Lovelace said that shop.refund was done, and let the turn go on."


def test_a_lost_turn_goes_on_without_repeating_what_it_finished(ada, computer, desk):
    reply(refund(desk.work))
    call(desk.work, "post_comment", key="ACM-1", body="On it.")
    refund(desk.work, "B-2")
    former = at_work(desk.work)
    let_leases_lapse()
    assert not next_turns(desk, computer) and inbox_of(ada)[1:] == ASKED

    settle(ada, desk.run, go_on=True, verdict="not_done")

    assert computer.heartbeat(desk.work)[0].type == "stop"  # to its former process
    again = next_turns(desk, computer)["cashier"]
    assert "It was made." in again.prompt and '> "REFUNDED"' in again.prompt and "wasn't done" in again.prompt
    assert "REFUNDED" in refund(again).refusal and not refund(again, "B-2").refusal
    with pytest.raises(Forbidden, match="isn't made twice"):
        call(again, "post_comment", key="ACM-1", body="On it.")
    with pytest.raises(Unauthenticated):  # a server that stalled with the earlier lease in hand
        rule_on_call(former, server="shop", tool="refund", arguments={"order": "C-3"}, digest="")


def test_giving_up_is_an_outcome_that_the_caller_hears(ada, computer, desk):
    refund(desk.work)
    computer.connect()  # having restarted, with nothing

    settle(ada, desk.run, go_on=False)

    leading = next_turns(desk, computer)["lead"]
    assert "it was stopped. Ada Lovelace said that shop.refund was done, and gave up on the turn." in leading.prompt
    end_turn(computer, leading)
    assert state_of(desk.team_run).outcome == "incomplete" and journal_of(desk.team_run, "decision")[0][5] == "gave_up"


def test_a_daemon_that_returns_mends_it(ada, computer, desk):
    sent = refund(desk.work)
    let_leases_lapse()

    reply(sent)
    end_turn(computer, desk.work, "Refunded.")

    assert "> Refunded." in next_turns(desk, computer)["lead"].prompt
    assert not inbox_of(ada) and not journal_of(desk.team_run, "decision")


@pytest.mark.parametrize(
    ("end", "goes_on", "heard"),
    [("answers", "cashier", "It was made."), ("fails", "lead", "it failed"), ("overdue", "lead", "it was late")],
)
def test_a_late_reply_spares_the_person(ada, computer, desk, end, goes_on, heard):
    sent = refund(desk.work)
    if end == "overdue":
        make_overdue()
    else:
        end_turn(computer, desk.work, outcome="succeeded" if end == "answers" else "failed")
    assert not next_turns(desk, computer) and inbox_of(ada) == ASKED

    reply(sent)

    assert heard in next_turns(desk, computer)[goes_on].prompt and not inbox_of(ada)


def test_an_overdue_turn_that_goes_on_has_its_time_anew(ada, computer, desk):
    refund(desk.work)
    make_overdue()
    sweep()
    assert [order.type for order in computer.heartbeat(desk.work)] == ["stop"]

    settle(ada, desk.run, go_on=True)

    end_turn(computer, next_turns(desk, computer)["cashier"])
    assert journal_of(desk.team_run, "result")[0][5] == "succeeded"


def test_stopping_a_member_settles_none_of_its_calls(ada, computer, desk):
    refund(desk.work)
    cancel_run(by=ada, run=desk.run)
    assert not next_turns(desk, computer)
    with pytest.raises(Conflict, match="can't go on"):
        settle(ada, desk.run, go_on=True)

    settle(ada, desk.run, go_on=False, verdict="not_done")

    assert "said that shop.refund wasn't done." in next_turns(desk, computer)["lead"].prompt


def test_stopping_the_team_withdraws_the_question_and_keeps_the_doubt(ada, desk):
    refund(desk.work)
    let_leases_lapse()

    stop_team_run(by=ada, team_run=desk.team_run)

    assert not inbox_of(ada) and not Turn.objects.unsettled() and journal_of(desk.team_run, "call")[-1][5] == "sent"


def test_only_a_signed_in_person_who_may_run_it_decides_on_what_they_saw(ada, admin, desk):
    first, second = refund(desk.work).use.pk, refund(desk.work, "B-2")
    let_leases_lapse()
    configure(ada, desk.cashier, access=Access.ONLY_ME)
    both = Settlement(attempt=1, go_on=True, calls={first: "done", second.use.pk: "not_done"})
    one = Settlement(attempt=1, go_on=True, calls={first: "done"})

    for by, given, problem in [
        (replace(ada, signed_in=False), both, Forbidden),
        (admin, both, Forbidden),
        (ada, one, Invalid),
        (ada, both.model_copy(update={"attempt": 2}), Conflict),
    ]:
        with pytest.raises(problem):
            settle_turn(by=by, run=desk.run, given=given)
    reply(second)
    with pytest.raises(Conflict, match="has had its reply"):
        settle_turn(by=ada, run=desk.run, given=both)
    settle_turn(by=ada, run=desk.run, given=one)
    with pytest.raises(Conflict, match="already been decided"):
        settle_turn(by=ada, run=desk.run, given=one)


def test_the_decision_is_in_the_queue_and_on_the_runs_page(ada, admin, member, desk, pages):
    use = refund(desk.work, "<i>A-17").use
    let_leases_lapse()
    configure(ada, desk.cashier, access=Access.ONLY_ME)
    page, form = f"/runs/{desk.run.pk}", {"attempt": 1, "go_on": "true", f"call-{use.pk}": "done"}

    for path in ("/review", page):
        html = pages(ada).text(path)
        assert "It wasn't done" in html and "&lt;i&gt;A-17" in html and "<i>" not in html
    assert re.search(r">\s*1\s*<", pages(ada).text("/review/count"))
    assert "has to decide" in pages(admin).text(page) and "shop.refund" not in pages(admin).text("/review")
    assert not [path for path in ("/review", "/issues/ACM-1") if "shop.refund" in pages(member).text(path)]
    assert [pages(by).post(f"{page}/settle", form).status_code for by in (member, admin)] == [404, 403]
    assert pages(ada).post(f"{page}/settle", form | {"call-x": "maybe"}).status_code == 400

    pages(ada).submit(f"{page}/settle", form)

    assert fresh(desk.run).status == "queued" and "Nothing waits for you" in pages(ada).text("/review")


def test_an_outage_makes_no_member_late_or_lost(computer, desk):
    make_overdue()
    desk.run.update(lease_expires_at=timezone.now() - timedelta(hours=9))

    recover_from_restart(only_server=True)
    sweep()

    assert fresh(desk.run).status == "running" and fresh(desk.run.turn).due_at > timezone.now()
    computer.connect(desk.work.lease)
    end_turn(computer, desk.work, "Refunded.")
    assert "> Refunded." in start_all(computer)["lead"].prompt


def test_a_run_that_acted_before_any_report_came_is_not_begun_again(ada, computer, desk):
    end_turn(computer, desk.work)
    unheard = computer.claim()
    reply(refund(unheard))

    computer.connect()

    assert run_of(unheard).status == "interrupted"
