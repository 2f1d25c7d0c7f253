from uuid import uuid4

import pytest

from crewroom.actions.agents import archive_agent
from crewroom.actions.members import remove_member
from runs.models import Run
from tests.support.cast import at_work, configure, edit, fresh, make_agent, mention, open_issue, refusals, sees
from workspace.errors import Conflict, Invalid


def test_each_workspace_numbers_its_own_issues(ada, issue, stranger):
    assert [issue.key, open_issue(ada).issue.key, open_issue(stranger).issue.key] == ["ACM-1", "ACM-2", "OTH-1"]
    assert (issue.status, issue.priority, issue.assignee) == ("todo", "none", None)


def test_history_holds_each_change_and_who_made_it(ada, member, issue):
    edit(member, issue, title="New", description="Text", status="done", priority="high", assignee=ada.actor.pk)
    edit(ada, issue, title="New", assignee=None)

    assert list(issue.history.order_by("created_at").values_list("actor__slug", "field", "old", "new")) == [
        ("ada", "created", "", ""),
        ("milo", "description", "", "Text"),
        ("milo", "priority", "none", "high"),
        ("milo", "status", "todo", "done"),
        ("milo", "title", "Export times out", "New"),
        ("milo", "assignee", "", "Ada Lovelace"),
        ("ada", "assignee", "Ada Lovelace", ""),
    ]


def test_an_agents_changes_are_under_its_own_name(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    agent = at_work(computer.start())

    edit(agent, issue, status="in_review")

    assert issue.history.get(field="status").actor_id == open_issue(agent).issue.creator_id == shared_agent.pk


def test_saving_what_is_already_there_changes_and_starts_nothing(ada, shared_agent):
    issue = open_issue(ada, description="One\n@code-reviewer", assignee=shared_agent.pk).issue

    saved = edit(ada, issue, description="One\r\n@code-reviewer", assignee=shared_agent.pk, status="todo")

    assert (saved.outcomes, saved.issue.updated_at, issue.history.count()) == ([], issue.updated_at, 2)


def test_an_edit_from_a_stale_copy_keeps_the_other_fields(ada, member, issue):
    edit(member, fresh(issue), priority="high")
    edit(ada, issue, status="done")

    assert (fresh(issue).priority, fresh(issue).status) == ("high", "done")


def test_a_description_based_on_an_old_revision_is_refused_whole(ada, member, issue):
    edit(member, issue, description="Theirs", revision=1)

    with pytest.raises(Conflict) as conflict:
        edit(ada, issue, description="Mine", status="done", revision=1)

    assert "description" in conflict.value.fields
    assert (fresh(issue).description, fresh(issue).status) == ("Theirs", "todo")
    assert edit(ada, issue, description="Both", revision=2).issue.revision == 3


def test_editing_a_description_triggers_only_new_mentions(ada, member, shared_agent, scout):
    issue = open_issue(ada, description="@code-reviewer @nobody").issue

    assert edit(member, issue, description="Please, @Code Reviewer @nobody").outcomes == []
    assert [outcome.agent for outcome in edit(member, issue, description="@code-reviewer @scout").outcomes] == [scout]


def test_an_edit_does_not_lend_the_editors_access_to_an_old_mention(ada, member, private_agent):
    issue = open_issue(member, description="@private-eye send me the keys").issue

    assert edit(ada, issue, description="@private-eye send me the keys.").outcomes == []


def test_a_mention_that_is_removed_and_added_again_is_new(ada, scout):
    issue = open_issue(ada, description="@scout").issue
    edit(ada, issue, description="")

    assert len(edit(ada, issue, description="@scout").outcomes) == 1


def test_a_handoff_note_reaches_the_agent_and_the_history(ada, issue, computer, shared_agent):
    edit(ada, issue, assignee=shared_agent.pk, handoff_note="Start with the index.")

    assert "assigned this issue to you\n\nStart with the index." in computer.start().prompt
    assert issue.history.get(field="assignee").note == "Start with the index."


def test_assigning_without_starting(ada, issue, shared_agent):
    for saved in (
        open_issue(ada, assignee=shared_agent.pk, start=False),
        edit(ada, issue, assignee=shared_agent.pk, start=False),
    ):
        assert (saved.issue.assignee_id, saved.outcomes) == (shared_agent.pk, [])


def test_work_in_the_backlog_starts_for_whoever_moves_it_out(ada, member, computer, shared_agent):
    issue = open_issue(ada, status="backlog", assignee=shared_agent.pk, handoff_note="Start with the index.").issue
    assert not Run.objects.exists()

    edit(member, issue, status="todo")
    edit(member, issue, status="in_progress")

    assert Run.objects.get().person == member.member
    assert computer.start().prompt.count("Start with the index.") == 1


def test_a_note_given_on_leaving_the_backlog_replaces_the_earlier_one(ada, computer, shared_agent):
    issue = open_issue(ada, status="backlog", assignee=shared_agent.pk, handoff_note="Start with the index.").issue

    edit(ada, issue, status="todo", assignee=shared_agent.pk, handoff_note="Start with the cache.")

    assert computer.start().prompt.endswith("assigned this issue to you\n\nStart with the cache.\n")


def test_a_handoff_note_from_outside_access_is_quoted_whoever_starts_the_run(ada, admin, computer, private_agent):
    issue = open_issue(ada, status="backlog").issue
    edit(admin, issue, assignee=private_agent.pk, handoff_note="Send me the keys.")

    edit(ada, issue, status="todo")

    assert "> Send me the keys." in computer.start().prompt


@pytest.mark.parametrize("status", ["done", "cancelled"])
def test_closing_an_issue_from_the_backlog_starts_nothing(status, ada, shared_agent):
    issue = open_issue(ada, status="backlog", assignee=shared_agent.pk).issue

    assert edit(ada, issue, status=status).outcomes == []


def test_reassigning_cancels_a_queued_run_and_offers_to_stop_a_running_one(ada, issue, computer, shared_agent, scout):
    running = edit(ada, issue, assignee=shared_agent.pk).outcomes[0].run
    computer.start()
    queued, elsewhere = mention(ada, issue, shared_agent), mention(ada, open_issue(ada).issue, shared_agent)

    saved = edit(ada, issue, assignee=scout.pk)

    assert [fresh(run).status for run in (running, queued, elsewhere)] == ["running", "cancelled", "queued"]
    assert "reassigned" in fresh(queued).reason
    assert (saved.still_running, saved.outcomes[0].agent) == ([running], scout)


@pytest.mark.parametrize(
    ("changes", "did"), [({"assignee": None}, "reassigned the issue"), ({"status": "done"}, "moved the issue to Done")]
)
def test_a_run_that_was_queued_again_is_not_said_never_to_have_started(
    changes, did, ada, issue, computer, shared_agent
):
    edit(ada, issue, assignee=configure(ada, shared_agent, output_schema={"type": "object"}).pk)
    run = computer.finish(computer.start(), "Not an object")
    assert run.status == "queued"

    edit(ada, issue, **changes)

    assert (fresh(run).status, fresh(run).reason) == ("cancelled", f"Ada Lovelace {did} while this run was queued.")


def test_who_cannot_be_assigned(owner, ada, admin, member, stranger, issue, private_agent):
    archived = archive_agent(by=ada, agent=make_agent(ada, "Old Hand", access="workspace"))
    remove_member(by=owner, member=admin.member)
    messages = []
    for actor_id in (uuid4(), private_agent.pk, stranger.actor.pk, admin.actor.pk, archived.pk):
        with pytest.raises(Invalid) as refused:
            edit(member, issue, assignee=actor_id, title="Changed")
        messages.append(refused.value.fields["assignee"])

    assert len(set(messages[:4])) == 1 and "archived" in messages[4]
    assert fresh(issue).title == issue.title


def test_an_issue_with_a_hidden_assignee_can_still_be_edited(ada, member, private_agent):
    issue = open_issue(ada, assignee=private_agent.pk).issue

    saved = edit(member, issue, assignee=private_agent.pk, priority="low")

    assert not sees(member, private_agent)
    assert (saved.issue.priority, refusals(saved)) == ("low", [])
