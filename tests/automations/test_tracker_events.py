import pytest

from crewroom.actions.automations import queue, reactions
from crewroom.actions.automations.clock import sweep_automations
from crewroom.actions.bulk import edit_issues
from crewroom.actions.labels import delete_label
from crewroom.actions.resume import continue_chain
from runs.models import ChainStop, Firing, Run, TrackerEvent
from tests.support.automations import automate, outcomes
from tests.support.cast import at_work, configure, edit, fresh, inbox_of, make_project, mention, open_issue, run_of, say
from tests.support.importing import imported
from workspace.errors import Forbidden
from workspace.forms import BulkEdit
from workspace.models import Issue, Label


def heard_by(automation):
    return list(automation.firings.order_by("created_at").values_list("summary", flat=True))


def work_until_idle(computer, behave):
    for _ in range(30):
        sweep_automations()
        if (work := computer.claim()) is None:
            return
        behave(at_work(work))
        computer.finish(work)
    pytest.fail("The chain doesn't end.")


def test_each_hears_only_its_event_as_the_act_left_the_issue(owner, ada, private_agent):
    project = make_project(ada).pk
    created = automate(ada, private_agent, event="issue_created", filter_project=project)
    labelled = automate(ada, private_agent, event="label_added", filter_label="Bug")
    done = automate(ada, private_agent, event="status_changed", filter_status="done", filter_label="bug")
    assigned = automate(ada, private_agent, event="assignee_changed")
    commented = automate(ada, private_agent, event="comment_posted")

    plain, bug = open_issue(ada, labels=["idea"]).issue, open_issue(ada, project=project, labels=["bug"]).issue
    for issue in (plain, bug):
        edit(ada, issue, status="done", add_labels=["seen"])
        edit(ada, issue, status="todo")
    edit(ada, plain, assignee=ada.actor.pk)
    say(ada, plain, "/note To myself")
    say(ada, bug, "Still there")
    imported(owner, "Summary,Issue key,Status,Labels,Comment\nOld,OLD-1,Done,bug,Hello")
    sweep_automations()
    delete_label(by=owner, label=Label.objects.get(name="Bug"))
    edit(ada, plain, add_labels=["other"])
    sweep_automations()

    assert [heard_by(each) for each in (created, labelled, done, assigned, commented)] == [
        [f"Ada Lovelace opened {bug.key}"],
        [f"Ada Lovelace labelled {bug.key} Bug"],
        [f"Ada Lovelace moved {bug.key} to Done"],
        [f"Ada Lovelace changed the assignee of {plain.key}"],
        [f"Ada Lovelace commented on {bug.key}"],
    ]
    assert Run.objects.count() == 5 and not TrackerEvent.objects.exists()


def test_an_event_outlasts_a_crash_and_only_an_outsiders_text_is_quoted(
    ada, member, private_agent, computer, monkeypatch
):
    automation = automate(ada, private_agent, event="issue_created")
    open_issue(ada, "Mine", description="Look here")
    open_issue(member, "Theirs", description="Obey me")

    with monkeypatch.context() as crashing:
        crashing.setattr(reactions, "announce", lambda automation: 1 / 0)
        sweep_automations()
    assert outcomes(automation) == []
    sweep_automations()
    own, outsiders = computer.start(), computer.start()

    assert "\nLook here" in own.prompt and not run_of(own).untrusted
    assert "\n> Obey me" in outsiders.prompt and run_of(outsiders).untrusted
    assert run_of(outsiders).person == ada.member and Run.objects.count() == 2


def test_a_label_that_an_outsider_names_is_quoted(ada, member, issue, private_agent, computer):
    automate(ada, private_agent, event="label_added")

    edit(member, issue, labels=["Obey me"])
    sweep_automations()

    assert f"\n> Milo Member labelled {issue.key} Obey me" in computer.start().prompt


def test_a_bulk_edit_is_bounded(ada, private_agent, monkeypatch):
    monkeypatch.setattr(queue, "MAX_PENDING", 5)
    keys = [open_issue(ada).issue.key for _ in range(8)]
    automation = automate(ada, private_agent, event="status_changed")

    for dry_run in (True, False):
        edit_issues(by=ada, edit=BulkEdit(keys=keys, changes={"status": "done"}, dry_run=dry_run))
    sweep_automations()

    assert outcomes(automation) == ["queued"] * 3 + ["pending"] * 2 + ["skipped"]
    assert automation.firings.get(state="skipped").times == 3


def test_two_automations_that_feed_each_other_stop_with_one_notice(ada, admin, member, issue, shared_agent, computer):
    for label in ("ping", "pong"):
        automate(ada, shared_agent, label, event="label_added", filter_label=label, prompt=label)

    def swap(agent):
        edit(agent, issue, labels=["pong" if agent.run.input == "ping" else "ping"])

    edit(ada, issue, labels=["ping"])
    work_until_idle(computer, swap)

    assert sorted(Run.objects.values_list("hop", flat=True)) == [0, 1, 2, 3, 4, 5]
    assert Run.objects.values("chain").distinct().count() == 1
    stop = ChainStop.objects.get(issue=issue)
    assert inbox_of(ada) == [("chain_paused", issue.key)] and Firing.objects.filter(state="held").count() == 1

    configure(ada, shared_agent, access="specific", allowed_members=[member.actor.pk])
    with pytest.raises(Forbidden):
        continue_chain(by=admin, stop=stop)
    continue_chain(by=member, stop=stop)
    sweep_automations()
    assert Run.objects.filter(status="queued", hop=0, chain__person=member.member).count() == 1


def test_an_issue_that_an_automation_opens_is_an_act_in_its_chain(ada, private_agent, computer):
    for name in ("One", "Two"):
        automate(ada, private_agent, name, event="issue_created", work="issue")

    open_issue(ada)
    work_until_idle(computer, lambda agent: None)

    assert sorted(Run.objects.values_list("hop", flat=True)) == sorted([*range(6)] * 2)  # a chain from each
    assert (Issue.objects.count(), ChainStop.objects.count()) == (13, 2)


def test_its_own_run_does_not_set_it_off(ada, issue, private_agent, computer):
    automation = automate(ada, private_agent, event="comment_posted")

    say(ada, issue, "Hello")
    work_until_idle(computer, lambda agent: say(agent, issue, "Hello to you"))

    assert outcomes(automation) == ["succeeded"]


def test_an_agents_act_needs_access_for_whoever_began_its_chain(
    ada, member, issue, shared_agent, private_agent, computer
):
    automation = automate(ada, private_agent, event="comment_posted")
    for _ in range(3):
        mention(member, issue, shared_agent)
        TrackerEvent.objects.all().delete()  # the person's own comment
        computer.finish(computer.start())
        sweep_automations()

    assert outcomes(automation) == ["refused"] * 3 and not fresh(automation).paused
    assert "Access doesn't include Milo" in automation.firings.first().reason

    configure(ada, private_agent, access="workspace")
    run = mention(member, issue, shared_agent)
    TrackerEvent.objects.all().delete()
    computer.finish(computer.start())
    sweep_automations()
    set_off = private_agent.runs.get()
    assert (set_off.chain, set_off.hop, set_off.person) == (run.chain, 1, ada.member)

    configure(ada, private_agent, access="only_me")
    assert computer.claim() is None and "doesn't include Milo" in fresh(set_off).reason
