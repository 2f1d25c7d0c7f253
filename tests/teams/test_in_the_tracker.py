"""A team is assigned, mentioned and answered like an agent."""

import re

import pytest

from agents.teams.forms import TeamChanges
from crewroom.actions.agents import archive_agent
from crewroom.actions.comment_changes import delete_comment, edit_comment
from crewroom.actions.members import remove_member
from crewroom.actions.resume import continue_chain
from crewroom.actions.teams.changes import archive_team, update_team
from crewroom.actions.teams.rounds import advance
from runs.models import Chain, ChainStop, Run, TeamRun
from runs.models.chains import MAX_RUNS
from tests.support.cast import (
    at_work,
    configure,
    edit,
    fresh,
    make_project,
    mention,
    open_issue,
    refusals,
    run_of,
    say,
)
from tests.support.rest import Api, call_tool
from tests.support.teams import call, end_turn, make_team, start_all, state_of
from workspace.errors import Invalid
from workspace.forms import CommentEdit


@pytest.fixture
def team(ada, member, hire):
    return make_team(ada, *hire("Lead", "Aide"), member.actor)


def started(result):
    return [outcome.addressee.name for outcome in result.outcomes if outcome.run]


def test_each_picker_offers_it_and_it_can_be_filtered_and_grouped_by(ada, team, issue, pages):
    browser, pickers = pages(ada), ("/pick/assignee", "/issues/new", "/projects/new", "/automations/new")
    edit(ada, issue, assignee=team.pk, description="For @Desk", skip_agents=[team.pk])
    open_issue(ada, "Someone else's")

    assert all(str(team.pk) in browser.text(path) for path in (*pickers, "/filters?find=desk", "/search?find=desk"))
    assert 'data-slug="desk"' in browser.text("/mentionable") and not Run.objects.exists()
    listed = browser.text(f"/issues?assignee={team.pk}&group=assignee")
    assert "Assigned to Desk" in listed and "Someone else" not in listed
    assert 'class="mention">@Desk<' in browser.text(f"/issues/{issue.key}")
    archive_team(by=ada, team=team)
    assert not any(str(team.pk) in browser.text(path) for path in pickers)


def test_the_preview_offers_the_team_and_unticking_it_starts_not_even_its_leader(ada, team, issue, pages):
    browser, path, body = pages(ada), f"/issues/{issue.key}/comments", "@desk and @lead, please"

    for preview in (
        browser.submit(f"{path}/preview", body=body),
        browser.submit("/issues/new/preview", assignee=team.pk),
    ):
        assert preview.text.count('name="offered_agent"') == 1 and f'value="{team.pk}"' in preview.text
    browser.submit(path, body=body, offered_agent=team.pk)

    assert not Run.objects.exists()


def test_an_assignment_keeps_its_note_through_the_backlog_and_waits_for_blockers(ada, computer, team, issue):
    held = open_issue(
        ada, status="backlog", blocked_by=[issue.key], assignee=team.pk, handoff_note="Mind the tax"
    ).issue
    assert not TeamRun.objects.exists()

    assert started(edit(ada, held, status="todo")) == ["Desk"] and computer.claim() is None
    edit(ada, issue, status="done")

    assert "Mind the tax" in computer.start().prompt


def test_closing_or_blocking_the_issue_does_not_hold_back_a_leader_that_has_begun(ada, computer, team, issue, pages):
    edit(ada, issue, assignee=team.pk)
    assert "Team working" not in pages(ada).text("/issues")
    call(lead := computer.start(), "hand_off", member="aide", task="Fix it")
    end_turn(computer, lead)
    assert "Team working" in pages(ada).text("/issues")
    end_turn(computer, computer.start())

    edit(ada, issue, status="done", blocked_by=[open_issue(ada).issue.key])
    end_turn(computer, computer.start(), "Fixed.")

    assert TeamRun.objects.get().outcome == "done" and issue.comments.get().body == "Fixed."


def test_reassigning_cancels_a_queued_team_run_and_offers_to_stop_a_running_one(ada, computer, team, issue, pages):
    browser, other = pages(ada), open_issue(ada).issue
    form = {"key": [issue.key, other.key]}
    question = browser.submit("/edit", form, assignee=team.pk).text
    assert "2 runs" in question and "handoff_note" in question and not TeamRun.objects.exists()
    browser.submit("/edit", form, assignee=team.pk, start="true")
    running = run_of(computer.start()).team_run
    queued = TeamRun.objects.exclude(pk=running.pk).get()

    assert "Also stop Desk" in browser.submit("/edit", form, assignee="").text
    reply = Api.of(ada).patch(f"/v1/issues/{queued.issue.key}", assignee=None).json()
    advance(queued.pk)
    assert (reply["teams_still_running"], state_of(running).status) == ([], "running")
    assert state_of(queued).reason == "Ada Lovelace reassigned the issue before it started."
    browser.submit("/edit", form, assignee="", start="false", stop_former="on")
    assert state_of(running).outcome == "stopped"


def test_taking_an_issue_from_an_agent_leaves_its_turn_in_a_team_alone(ada, team, issue):
    edit(ada, issue, assignee=team.leader_id, start=False)
    opening = mention(ada, issue, team)

    edit(ada, issue, assignee=None)

    assert fresh(opening).status == "queued"


def test_a_reply_to_what_the_leader_wrote_for_the_team_starts_the_team(ada, member, computer, team, issue):
    mention(ada, issue, team.leader)
    alone = computer.finish(computer.start(), "My own view.").answer
    mention(ada, issue, team)
    call(lead := computer.start(), "hand_off", member="milo", task="Which plan are they on?")
    end_turn(computer, lead)
    end_turn(computer, computer.start(), "Milo will say.")
    asked, summary = issue.comments.filter(author=team.leader_id).exclude(pk=alone.pk).order_by("created_at")

    assert started(say(member, issue, "The large one.", parent=asked.pk)) == ["Desk"]
    assert started(say(ada, issue, "@lead and then?", parent=summary.pk)) == ["Desk"]
    assert started(say(ada, issue, "Go on.", parent=alone.pk)) == ["Lead"]


def test_a_deleted_summary_leaves_its_team_runs_page(ada, admin, computer, team, issue, pages):
    run = mention(ada, issue, team)
    end_turn(computer, computer.start(), "SECRET-MARK")
    path = f"/team-runs/{run.team_run_id}"
    assert "SECRET-MARK" in pages(ada).text(path)

    delete_comment(by=admin, comment=fresh(run).answer)

    assert "SECRET-MARK" not in pages(ada).text(path) + Api.of(ada).get(f"/v1{path}").text


def test_a_reply_to_a_question_resumes_the_team_run_that_asked_and_no_other(ada, computer, team, issue):
    mention(ada, issue, team.leader)
    call_tool(at_work(work := computer.start()), "ask_person", question="Alone: which?")
    alone = computer.finish(work)
    assert not say(ada, issue, "@desk take this").outcomes[0].answers
    say(ada, issue, "@lead the first")
    computer.finish(computer.start())
    call_tool(at_work(work := computer.start()), "ask_person", question="For the team: which?")
    asking = end_turn(computer, work)

    [outcome] = say(ada, issue, "The second", parent=asking.questions.get().comment_id).outcomes

    assert (outcome.run, outcome.answers, fresh(alone).status) == (asking, True, "succeeded")


def test_an_edit_that_adds_the_mention_and_a_projects_triage_start_it(ada, computer, team, issue):
    edited = edit_comment(by=ada, comment=say(ada, issue, "Hm").comment, edit=CommentEdit(body="Hm, @desk?"))
    project = make_project(ada, lead=team.pk, triage=True)

    assert started(edited) == started(open_issue(ada, project=project.pk)) == ["Desk"]
    call(lead := computer.start(), "hand_off", member="aide", task="Split it")
    end_turn(computer, lead)
    part = call_tool(at_work(start_all(computer)["aide"]), "create_issue", title="A part", project=project.name)
    assert (part["started"], part["refused"]) == ([], [])


def test_an_agent_can_assign_it_and_a_paused_chain_goes_on_with_its_present_leader(ada, computer, team, issue, hire):
    sender, heir = hire("Sender", "Heir")
    mention(ada, issue, sender)
    by = at_work(computer.start())
    assert call_tool(by, "create_issue", title="First", assignee="desk")["started"] == ["Desk"]
    Chain.objects.update(run_count=MAX_RUNS)
    assert call_tool(by, "create_issue", title="Second", assignee="desk")["refused"]
    update_team(by=ada, team=team, changes=TeamChanges(leader=heir.pk))

    [outcome] = continue_chain(by=ada, stop=ChainStop.objects.get())

    assert (outcome.run.agent, outcome.run.team_run.plan.leader, outcome.run.issue.title) == (heir, heir.pk, "Second")


def test_an_archived_team_or_leader_is_refused_in_words_that_say_which(ada, team, issue):
    for archive, words in (
        (lambda: archive_agent(by=ada, agent=team.leader), r"Desk's leader(, Lead,)? is archived"),
        (lambda: archive_team(by=ada, team=team), "Desk is archived"),
    ):
        archive()
        with pytest.raises(Invalid, match=words):
            edit(ada, issue, assignee=team.pk)
        assert re.match(words, say(ada, issue, "@desk").outcomes[0].reason)


def test_someone_in_the_team_who_cannot_see_its_leader_never_reads_its_name(ada, member, team, issue, pages):
    configure(ada, team.leader, name="Mastermind", slug="mastermind", access="only_me", runtime=None)
    browser, path = pages(member), f"/issues/{issue.key}"

    shown = [
        browser.submit(f"{path}/comments/preview", body="@desk").text,
        browser.submit("/edit", key=issue.key, assignee=team.pk).text,
        browser.post(f"/teams/{team.pk}/run", input="Go").text,
        Api.of(member).post("/v1/automations", name="Daily", agent=team.pk, prompt="Go").text,
    ]
    assert all("leader doesn" in text for text in shown)
    assert refusals(edit(member, issue, assignee=team.pk)) == ["no_access"]
    shown += map(browser.text, (path, "/mentionable", "/pick/assignee", "/teams", f"/teams/{team.pk}"))

    assert not [text for text in shown if "mastermind" in text.lower() or str(team.leader_id) in text]


def test_removing_a_member_archives_their_teams_and_takes_them_out_of_others(owner, admin, ada, member, team, issue):
    theirs = make_team(member, team.leader, name="Theirs")
    runs = [mention(member, issue, team).team_run, mention(ada, issue, theirs).team_run]

    remove_member(by=owner, member=member.member)

    assert [(run.outcome, run.reason) for run in map(fresh, runs)] == 2 * [
        ("stopped", "Milo Member is no longer in the workspace.")
    ]
    assert [seat.actor.name for seat in team.seats.all()] == ["Lead", "Aide"]
    assert fresh(theirs).archived and not fresh(team).archived
    taken = Api.of(admin).post(f"/v1/teams/{theirs.pk}/restore").json()
    assert (taken["archived"], taken["owner"]) == (False, str(admin.actor.pk))
