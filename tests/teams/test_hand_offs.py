import pytest

from agents.teams.forms import NewTeam
from crewroom.actions.teams.changes import create_team
from crewroom.actions.teams.controls import run_team
from runs.models import TeamRun
from tests.support.cast import Computer, configure, edit, inbox_of, mention, run_of, say
from tests.support.teams import call, end_turn, journal_of, make_team, start_all, state_of
from workspace.errors import Forbidden, Invalid


def test_a_leader_routes_hears_back_and_sums_up(ada, computer, hire, issue):
    lead, coder, writer = hire("Lead", "Coder", "Writer", max_concurrent_runs=1, description="For people only")
    team = make_team(ada, lead, coder, writer)
    [outcome] = edit(ada, issue, assignee=team.pk).outcomes

    [leading] = start_all(computer).values()
    assert "- coder (Coder, agent): Does what Coder does" in leading.prompt
    assert "For people only" not in leading.prompt
    call(leading, "hand_off", member="coder", task="Fix the export")
    assert end_turn(computer, leading, "Handed on.").status == "waiting"
    coding = start_all(computer)["coder"]
    assert "> Fix the export" in coding.prompt and "Export times out" in coding.prompt
    assert end_turn(computer, coding, "It streams now.").untrusted
    leading = start_all(computer)["lead"]
    assert "> It streams now." in leading.prompt
    end_turn(computer, leading, "@coder made it stream.")

    team_run = state_of(outcome.run.team_run)
    assert (team_run.status, team_run.outcome, team_run.runs.count()) == ("succeeded", "done", 2)
    assert list(issue.comments.values_list("author__slug", "body")) == [("lead", "@coder made it stream.")]
    assert not start_all(computer)
    assert journal_of(team_run, "delegation", "result", "end") == [
        (1, "delegation", "lead", "coder", "hand_off", "", "Fix the export"),
        (1, "result", "coder", "lead", "hand_off", "succeeded", "It streams now."),
        (1, "end", None, None, "", "done", None),
    ]


def test_members_work_at_the_same_time_and_the_leader_hears_them_in_its_own_order(ada, computer, hire):
    lead, one, two = hire("Lead", "One", "Two", max_concurrent_runs=1)
    team_run = run_team(by=ada, team=make_team(ada, lead, one, two), given="Two things")
    leading = start_all(computer)["lead"]
    call(leading, "hand_off", member="@Two", task="First")
    call(leading, "hand_off", member="one", task="Second")
    end_turn(computer, leading, "")

    works = start_all(computer)
    end_turn(computer, works["one"], "ONE")
    assert not start_all(computer)
    end_turn(computer, works["two"], outcome="failed", reason="Out of paper.")
    leading = start_all(computer)["lead"]
    assert leading.prompt.index("it failed. Out of paper.") < leading.prompt.index("> ONE")
    end_turn(computer, leading, "Half done.")

    ended = state_of(team_run)
    assert (ended.outcome, ended.reason, ended.summary.output) == ("incomplete", "Two failed.", "Half done.")
    assert inbox_of(ada) == []


def test_two_teams_that_cross_on_one_issue_with_one_slot_each_both_finish(ada, hire, issue):
    computer = Computer(ada, "small", max_runs=1)
    one, two = hire("One", "Two", max_concurrent_runs=1, runtime=computer.runtime.pk)
    make_team(ada, one, two, name="Red"), make_team(ada, two, one, name="Blue")
    say(ada, issue, "@red and @blue, go")

    for _ in range(6):
        [(slug, work)] = start_all(computer).items()
        if run_of(work).turn.number == 1 and run_of(work).attempt == 1:
            call(work, "hand_off", member={"one": "two", "two": "one"}[slug], task="Help")
        end_turn(computer, work)

    assert list(TeamRun.objects.values_list("outcome", flat=True)) == ["done", "done"]


def test_comments_join_a_queued_team_run_and_follow_one_under_way(ada, computer, hire, issue):
    lead, coder = hire("Lead", "Coder")
    team = make_team(ada, lead, coder)
    first = mention(ada, issue, team)
    assert mention(ada, issue, team, "and this") == first
    leading = start_all(computer)["lead"]
    call(leading, "hand_off", member="coder", task="Go")
    end_turn(computer, leading)
    follow_up = mention(ada, issue, team, "one more thing")

    [coding] = start_all(computer).values()
    assert "one more thing" not in coding.prompt
    end_turn(computer, coding)
    [leading] = start_all(computer).values()
    assert end_turn(computer, leading) == first
    assert run_of(start_all(computer)["lead"]) == follow_up


def test_a_member_outside_the_persons_access_looks_absent(ada, member, computer, hire, issue):
    (lead, coder), [private] = hire("Lead", "Coder"), hire("Private Eye", access="only_me")
    run = mention(member, issue, make_team(ada, lead, coder, private))
    leading = start_all(computer)["lead"]

    assert "coder" in leading.prompt and "private" not in leading.prompt.lower()
    with pytest.raises(Invalid, match=r"You can hand off to: coder\.$"):
        call(leading, "hand_off", member="private-eye", task="Go")
    call(leading, "hand_off", member="coder", task="Go")
    configure(ada, coder, access="only_me")
    end_turn(computer, leading)

    [leading] = start_all(computer).values()
    assert "it couldn't be started. Its Access doesn't include Milo Member." in leading.prompt
    end_turn(computer, leading)
    assert state_of(run.team_run).reason == "A member couldn't be started."
    assert not coder.runs.exists()


def test_a_person_is_asked_on_the_issue_and_not_waited_for(ada, member, computer, hire, issue):
    lead, coder = hire("Lead", "Coder")
    seats = [{"member": coder.pk}, {"member": member.actor.pk, "role": "Signs off"}]
    run = mention(ada, issue, create_team(by=ada, new=NewTeam(name="Desk", leader=lead.pk, members=seats)))
    leading = start_all(computer)["lead"]
    call(leading, "hand_off", member="Milo Member", task="May @coder ship it?")
    end_turn(computer, leading)

    assert inbox_of(member) == [("mention", issue.key)]
    [leading] = start_all(computer).values()
    assert "Milo Member has been asked" in leading.prompt
    end_turn(computer, leading)
    assert state_of(run.team_run).outcome == "done"


def test_a_member_can_neither_hand_off_nor_start_its_own_team_again(ada, computer, hire, issue):
    lead, coder, writer = hire("Lead", "Coder", "Writer")
    mention(ada, issue, make_team(ada, lead, coder, writer))
    leading = start_all(computer)["lead"]
    call(leading, "hand_off", member="coder", task="Go")
    end_turn(computer, leading)
    coding = start_all(computer)["coder"]

    with pytest.raises(Forbidden, match="only the team's leader"):
        call(coding, "hand_off", member="writer", task="Go")
    assert call(coding, "post_comment", key=issue.key, body="@desk again")["refused"] == ["Desk can't start itself."]
