"""Projects, labels, sub-issues and blockers, and the runs that follow from them."""

import pytest

from crewroom.actions.bulk import edit_issues
from crewroom.actions.issues import place_issue, preview_new_issue
from crewroom.actions.labels import delete_label, update_label
from crewroom.actions.projects import update_project
from crewroom.actions.views import save_view
from runs.models import Run
from tests.support.cast import (
    at_work,
    configure,
    edit,
    fresh,
    make_project,
    mention,
    open_issue,
    reason,
    refusals,
    run_of,
    say,
)
from tests.support.rest import call_tool
from workspace.errors import Conflict, Forbidden, Invalid, NotFound
from workspace.forms import BulkEdit, IssueFields, LabelChanges, Placement, ProjectChanges, ViewToSave
from workspace.models import Issue, Label
from workspace.progress import progress_of


@pytest.fixture
def blocked(ada, issue, shared_agent):
    """Waits for `issue`, and is assigned to the agent."""
    return open_issue(ada, blocked_by=[issue.key], assignee=shared_agent.pk, handoff_note="NOTE-MARK").issue


def test_a_plan_of_ten_issues_works_itself_off_in_order(ada, computer, shared_agent):
    keys = []
    for _ in range(10):
        keys.append(open_issue(ada, blocked_by=keys[-1:]).issue.key)
    edited = edit_issues(by=ada, edit=BulkEdit(keys=keys[::-1], changes={"assignee": shared_agent.pk}))
    worked = []

    while work := computer.claim():
        assert computer.claim() is None
        worked.append(run_of(work).issue.key)
        call_tool(at_work(work), "set_status", key=worked[-1], status="done")
        computer.finish(work)

    assert (edited.starting, edited.blocked, worked) == (10, 9, keys)


@pytest.mark.parametrize("freed", [{"status": "done"}, {"status": "cancelled"}, "unlinked"])
def test_it_starts_for_whoever_assigned_it_when_anyone_frees_it(ada, member, issue, private_agent, computer, freed):
    other = open_issue(ada).issue
    waiting = open_issue(
        ada, blocked_by=[issue.key, other.key], assignee=private_agent.pk, handoff_note="NOTE-MARK"
    ).issue
    edit(member, other, status="done")
    assert computer.claim() is None and issue.key in reason(Run.objects.get())

    edit(member, waiting, blocked_by=[]) if freed == "unlinked" else edit(member, issue, **freed)

    work = computer.claim()
    assert run_of(work).person == ada.member and "NOTE-MARK" in work.prompt


def test_closing_a_blocker_wakes_the_daemon_at_once(ada, issue, blocked, computer, monkeypatch):
    woken = []
    monkeypatch.setattr("crewroom.actions.events.wake", woken.append)

    edit(ada, issue, status="done")

    assert woken == [computer.runtime]


def test_access_is_checked_again_when_the_blocker_closes(ada, member, issue, shared_agent, computer):
    open_issue(member, blocked_by=[issue.key], assignee=shared_agent.pk)
    configure(ada, shared_agent, access="only_me")
    edit(ada, issue, status="done")

    assert computer.claim() is None and Run.objects.get().status == "cancelled"


@pytest.mark.parametrize(
    "change", [{"status": "done"}, {"status": "cancelled"}, {"status": "backlog"}, {"assignee": None}]
)
def test_a_waiting_issue_that_is_called_off_never_starts(ada, issue, blocked, computer, change):
    edit(ada, blocked, **change)
    edit(ada, issue, status="done")

    assert computer.claim() is None


def test_a_question_on_a_blocked_issue_is_answered_now_and_a_plain_comment_waits(
    ada, issue, blocked, shared_agent, computer
):
    say(ada, blocked, "REMARK-MARK")
    asked = mention(ada, blocked, shared_agent, "how would you do it?")

    work = computer.start()
    assert run_of(work) == asked and "assigned this issue" not in work.prompt and "Blocked by ACM-1" in work.prompt
    computer.finish(work)
    assert computer.claim() is None

    edit(ada, issue, status="done")
    assert "REMARK-MARK" in computer.claim().prompt.partition("What you are asked now")[2]


def test_an_assignment_does_not_slip_into_a_question_that_is_queued(ada, issue, shared_agent, computer):
    waiting = open_issue(ada, blocked_by=[issue.key]).issue
    mention(ada, waiting, shared_agent)
    edit(ada, waiting, assignee=shared_agent.pk)

    assert "assigned this issue" not in computer.claim().prompt


@pytest.mark.parametrize("field", ["parent", "blocked_by"])
@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_circle_is_refused_and_nothing_changes(ada, issue, field, length):
    def pointing_at(key):
        return {field: key if field == "parent" else [key]}

    last = issue
    for _ in range(length - 1):
        last = open_issue(ada, **pointing_at(last.key)).issue

    with pytest.raises(Invalid) as refused:
        edit(ada, issue, title="Changed", **pointing_at(last.key))

    circle = " → ".join(f"ACM-{number}" for number in (1, *range(length, 0, -1)))
    assert refused.value.fields[field].endswith(f": {circle}.") and fresh(issue).title == issue.title


def test_two_ways_to_one_blocker_are_no_circle(ada, issue):
    sides = [open_issue(ada, blocked_by=[issue.key]).issue.key for _ in range(2)]

    assert open_issue(ada, blocked_by=[*sides, "acm-1"]).issue.blocked_by.count() == 3


def test_nothing_links_to_another_workspace(ada, stranger, issue):
    theirs, project = open_issue(stranger).issue, make_project(stranger)
    for changes in ({"parent": theirs.key}, {"blocked_by": [theirs.key]}, {"project": project.pk}):
        with pytest.raises(Invalid):
            edit(ada, issue, **changes)


def test_labels_are_made_on_use_in_any_letter_case_and_changes_are_in_the_history(ada, issue):
    edit(ada, issue, labels=["Bug", "bug", "Café"])
    edit(ada, issue, add_labels=["BUG", "Mobile"], remove_labels=["café"])
    edit(ada, issue, add_labels=["mobile"])

    assert sorted(Label.objects.values_list("name", flat=True)) == ["Bug", "Café", "Mobile"]
    changes = issue.history.filter(field="labels").order_by("created_at").values_list("old", "new")
    assert list(changes) == [("", "Bug, Café"), ("Café", "Mobile")]


def test_a_saved_view_follows_a_rename_and_only_an_admin_deletes_a_label(ada, admin, issue):
    project = make_project(ada)
    edit(ada, issue, labels=["Bug"])
    view = save_view(by=ada, new=ViewToSave(name="Mine", query="label=bug&label=Other&project=Checkout"))

    label = update_label(by=ada, label=Label.objects.get(), changes=LabelChanges(name="Fault"))
    update_project(by=ada, project=project, changes=ProjectChanges(name="Till"))

    assert fresh(view).query == "label=Fault&label=Other&project=Till"
    with pytest.raises(Forbidden):
        delete_label(by=ada, label=label)
    delete_label(by=admin, label=label)
    assert not issue.labels.exists()


def test_a_label_that_was_deleted_meanwhile_is_not_found(ada, admin, issue):
    edit(ada, issue, labels=["Bug"])
    opened = Label.objects.get()
    delete_label(by=admin, label=Label.objects.get())

    with pytest.raises(NotFound):
        update_label(by=ada, label=opened, changes=LabelChanges(name="Fault"))


def test_a_project_cannot_have_the_name_that_filters_keep_for_none(ada):
    with pytest.raises(Invalid, match="no project"):
        update_project(by=ada, project=make_project(ada), changes=ProjectChanges(name="(none)"))


def test_progress_leaves_cancelled_issues_out_and_a_sub_issue_joins_its_parents_project(ada):
    project = make_project(ada)
    parent = open_issue(ada, project=project.pk).issue
    for status in ("done", "cancelled", "in_progress"):
        open_issue(ada, parent=parent.key, status=status)

    progress = progress_of([project])[project.pk]

    assert (progress.done, progress.total) == (1, 3)


@pytest.mark.parametrize(
    ("triage", "fields", "starts"),
    [(True, {}, True), (False, {}, False), (True, {"start": False}, False), (True, "assigned", False)],
)
def test_triage_starts_the_lead_for_the_issues_creator(ada, member, shared_agent, triage, fields, starts):
    project = make_project(ada, lead=shared_agent.pk, triage=triage)
    fields = {"project": project.pk} | ({"assignee": ada.actor.pk} if fields == "assigned" else fields)

    assert len(preview_new_issue(by=member, new=IssueFields(**fields))) == starts
    open_issue(member, **fields)

    assert list(Run.objects.values_list("trigger", "person")) == [("triage", member.member.pk)] * starts


def test_triage_obeys_access_and_the_lead_does_not_triage_its_own_issues(ada, member, private_agent, computer):
    project = make_project(ada, lead=private_agent.pk, triage=True)
    assert refusals(open_issue(member, project=project.pk)) == ["no_access"]
    new = open_issue(ada, project=project.pk).issue

    lead = at_work(computer.start())
    call_tool(lead, "update_issue", key=new.key, priority="high", labels=["Bug"], assignee="milo")
    call_tool(lead, "create_issue", title="Follow-up", project="checkout")

    assert (fresh(new).priority, fresh(new).assignee, fresh(new).project, Run.objects.count()) == (
        "high",
        member.actor,
        project,
        1,
    )


def test_a_run_receives_the_brief_quoted_if_an_outsider_edited_it(ada, member, private_agent, computer):
    project = make_project(ada, brief="BRIEF-MARK")
    open_issue(ada, project=project.pk, assignee=private_agent.pk)
    trusted = computer.start()
    update_project(by=member, project=project, changes=ProjectChanges(brief="OTHER-MARK"))
    open_issue(ada, project=project.pk, assignee=private_agent.pk)
    untrusted = computer.start()

    assert "\nBRIEF-MARK" in trusted.prompt and not run_of(trusted).untrusted
    assert "> OTHER-MARK" in untrusted.prompt and run_of(untrusted).untrusted
    with pytest.raises(Conflict):
        update_project(by=ada, project=project, changes=ProjectChanges(brief="Stale", revision=project.revision))


def test_a_bulk_edit_is_all_or_nothing_and_a_dry_run_leaves_nothing(ada, issue, shared_agent):
    other = open_issue(ada).issue
    keys = [other.key, issue.key]
    with pytest.raises(Invalid):
        edit_issues(by=ada, edit=BulkEdit(keys=keys, changes={"priority": "high", "parent": issue.key}))

    tried = edit_issues(by=ada, edit=BulkEdit(keys=keys, changes={"assignee": shared_agent.pk}, dry_run=True))

    assert tried.starting == 2 and not Run.objects.exists()
    assert set(Issue.objects.values_list("priority", "parent", "assignee")) == {("none", None, None)}


def test_the_manual_order_holds_however_often_one_gap_is_split(ada):
    bottom, first, second, top = (open_issue(ada).issue for _ in range(4))
    for _ in range(40):
        place_issue(by=ada, issue=second, placement=Placement(before=bottom.key))
        place_issue(by=ada, issue=first, placement=Placement(before=bottom.key))
        assert list(Issue.objects.order_by("position", "-pk")) == [top, second, first, bottom]

    place_issue(by=ada, issue=top, placement=Placement(after=bottom.key))
    assert list(Issue.objects.order_by("position", "-pk")) == [second, first, bottom, top]
