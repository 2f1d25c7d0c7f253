"""Every team run ends, in a stated outcome."""

from datetime import timedelta

import pytest
from django.utils import timezone

from crewroom import protocol
from crewroom.actions.agents import archive_agent
from crewroom.actions.cancel import cancel_run
from crewroom.actions.members import remove_member
from crewroom.actions.resume import retry_run
from crewroom.actions.teams.controls import run_team, stop_team_run
from crewroom.actions.teams.rounds import advance
from crewroom.actions.upkeep import sweep
from runs.models import Run, Turn
from tests.support.cast import fresh, inbox_of, mention, run_of, say
from tests.support.marks import repeat
from tests.support.teams import call, end_turn, journal_of, make_team, start_all, state_of
from workspace.errors import Conflict

PING_PONG = {"ping": {"from": "lead", "to": "echo"}, "pong": {"from": "echo", "to": "lead"}}


def handed_on(by, computer, issue, team, *slugs):
    team_run = mention(by, issue, team).team_run
    leading = start_all(computer)["lead"]
    for slug in slugs:
        call(leading, "hand_off", member=slug, task="Go")
    end_turn(computer, leading)
    return team_run


def let_time_run_out(team_run):
    Turn.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
    sweep()
    advance(team_run.pk)


@pytest.mark.parametrize(
    ("limits", "runs", "named"),
    [
        ({"max_rounds": 3}, 3, "3 rounds"),
        ({"max_runs": 4}, 4, "4 runs"),
        ({"max_rounds": 23, "max_runs": 50}, 23, "23"),
        repeat({}, 10, "10 rounds"),
        repeat({"max_rounds": 30}, 20, "20 runs"),
    ],
)
def test_a_loop_of_messages_ends_at_the_teams_own_limit(ada, computer, hire, issue, limits, runs, named):
    run = mention(ada, issue, make_team(ada, *hire("Lead", "Echo"), messages=PING_PONG, limits=limits))
    while works := start_all(computer):
        [(slug, work)] = works.items()
        call(work, "ping" if slug == "lead" else "pong")
        end_turn(computer, work)

    team_run = state_of(run.team_run)
    assert (team_run.status, team_run.outcome, Run.objects.count()) == ("failed", "limit", runs)
    assert f"limit of {named}" in team_run.reason
    assert [entry[5] for entry in journal_of(team_run, "message")] == ["delivered"] * (runs - 1) + ["rejected"]
    assert inbox_of(ada) == [("run_failed", issue.key)] and fresh(run.chain).run_count == 1


def test_a_leader_that_always_hands_off_is_refused_at_the_limit(ada, computer, hire, issue):
    team = make_team(ada, *hire("Lead", "One", "Two"), limits={"max_runs": 2})
    team_run = handed_on(ada, computer, issue, team, "one", "two")
    [working] = start_all(computer).values()
    end_turn(computer, working)

    leading = start_all(computer)["lead"]
    assert "The team has used its 2 runs." in leading.prompt
    with pytest.raises(Conflict, match="used its 2 runs"):
        call(leading, "hand_off", member="two", task="Go")
    end_turn(computer, leading)
    assert state_of(team_run).outcome == "incomplete"


def test_what_is_left_of_the_money_is_shared_out_beforehand(ada, computer, hire):
    team, rate = make_team(ada, *hire("Lead", "One", "Two"), limits={"max_cost_eur": 3}), 0.9
    team_run = run_team(by=ada, team=team, given=None)

    def spend(work, euros):
        computer.report(work, protocol.Usage(cost_usd=euros / rate, billed_usd=euros / rate))
        return end_turn(computer, work)

    leading = start_all(computer)["lead"]
    for slug in ("one", "two"):
        call(leading, "hand_off", member=slug, task="Go")
    assert spend(leading, 1).cap_eur == 3
    assert [spend(work, 1).cap_eur for work in start_all(computer).values()] == pytest.approx([1, 1])
    assert not start_all(computer)
    assert (state_of(team_run).outcome, "3.00" in state_of(team_run).reason) == ("limit", True)


def test_the_leader_is_told_of_an_absent_member_and_a_late_one(ada, computer, hire, issue):
    (lead, slow), [away] = hire("Lead", "Slow"), hire("Away", runtime=None)
    team_run = handed_on(ada, computer, issue, make_team(ada, lead, slow, away), "slow", "away")
    working = start_all(computer)["slow"]
    let_time_run_out(team_run)

    assert computer.heartbeat(working)[0].type == "stop"
    end_turn(computer, working, "TOO LATE")
    leading = start_all(computer)["lead"]
    assert "it was late. Its team waited 120 minutes for it to finish." in leading.prompt
    assert "it was absent" in leading.prompt and "Away has no runtime" in leading.prompt
    assert "TOO LATE" not in leading.prompt
    end_turn(computer, leading)
    assert state_of(team_run).reason == "Slow was late. Away was absent."


def test_neither_the_request_nor_a_wait_for_a_person_runs_out_of_time(ada, computer, hire, issue):
    team = make_team(ada, *hire("Lead", "Coder"))
    let_time_run_out(mention(ada, issue, team).team_run)
    team_run = handed_on(ada, computer, issue, team, "coder")
    coding = start_all(computer)["coder"]
    call(coding, "ask_person", question="Which one?")
    end_turn(computer, coding)
    let_time_run_out(team_run)
    assert state_of(team_run).status == "waiting"

    [outcome] = say(ada, issue, "@desk the blue one").outcomes
    assert outcome.answers and outcome.run == run_of(coding)
    sweep()
    assert fresh(run_of(coding).turn).due_at > timezone.now()
    assert "the blue one" in start_all(computer)["coder"].prompt


def test_a_leader_that_fails_ends_the_run_and_its_messages_go_nowhere(ada, computer, hire):
    team_run = run_team(by=ada, team=make_team(ada, *hire("Lead", "Echo"), messages=PING_PONG), given="Go")
    leading = start_all(computer)["lead"]
    call(leading, "ping")
    failed = end_turn(computer, leading, outcome="failed", reason="No key.")

    assert (state_of(team_run).outcome, state_of(team_run).reason) == (
        "leader_failed",
        "Its leader couldn't finish. No key.",
    )
    assert [entry[5] for entry in journal_of(team_run, "message")] == ["rejected"] and not start_all(computer)
    assert inbox_of(ada) == [("run_failed", None)]
    with pytest.raises(Conflict, match="larger piece of work"):
        retry_run(by=ada, run=failed)


@pytest.mark.parametrize("how", ["the team", "the leader's run", "archive the leader", "remove the person"])
def test_stopping_leaves_no_member_at_work(owner, ada, member, computer, hire, issue, how):
    lead, coder, away = *hire("Lead", "Coder"), *hire("Away", runtime=None)
    team_run = handed_on(member, computer, issue, make_team(ada, lead, coder, away), "coder", "away")
    start_all(computer)
    {
        "the team": lambda: stop_team_run(by=member, team_run=team_run),
        "the leader's run": lambda: cancel_run(by=member, run=lead.runs.get()),
        "archive the leader": lambda: archive_agent(by=ada, agent=lead),
        "remove the person": lambda: remove_member(by=owner, member=member.member),
    }[how]()
    advance(team_run.pk)

    assert state_of(team_run).status == "cancelled"
    assert not Run.objects.unfinished().exists() and not Turn.objects.open().exists()
    assert journal_of(team_run)[-1][1] == "end"


def test_the_sweeper_redoes_a_lost_wake_up(ada, computer, hire, monkeypatch):
    team_run = run_team(by=ada, team=make_team(ada, *hire("Lead")), given="Go")
    leading = start_all(computer)["lead"]
    computer.finish(leading)

    monkeypatch.setattr("crewroom.actions.events.wake_team", advance)
    sweep()
    assert state_of(team_run).outcome == "done"
