"""A merge closes the issue, once."""

import pytest

from crewroom import protocol
from crewroom.actions.automations.changes import create_automation
from crewroom.actions.members import remove_member
from crewroom.actions.upkeep import sweep
from runs.automation_settings import Settings
from runs.models import Firing, PullRequest, Revision
from tests.support.cast import configure, edit, fresh, give_repository, inbox_of, mention, open_issue, run_of
from tests.support.github.server import GitHub
from tests.support.github.work import connect_to, deliver, make_calls, opened, poll
from tests.support.marks import repeat


def moves(issue):
    return list(issue.history.filter(field="status").order_by("created_at").values_list("actor__name", "new"))


@pytest.mark.on_both
def test_no_redelivery_or_late_event_closes_a_reopened_issue_again(pull, github, connected, ada, issue, pages):
    late = github.delivery("pull-request-opened", pull, connected.secret)
    pull.merge()
    merged = github.delivery("pull-request-closed", pull, connected.secret)
    deliver(connected.link, *merged)
    make_calls()
    assert moves(issue) == [("Ada Lovelace", "done")]
    assert "Pull request #1 of shop was merged by grace, which" in pages(ada).text("/issues/ACM-1")

    edit(ada, issue, status="in_progress")
    for delivery in (late, merged, merged):
        deliver(connected.link, *delivery)
        make_calls()
    merged_at, pull.merged_at, pull.closed_at = pull.merged_at, None, None  # as a replica that is behind has it
    poll()
    assert PullRequest.objects.get().state == "merged"
    pull.merged_at = pull.closed_at = merged_at
    pull.review("linus", "APPROVED")
    poll()

    assert fresh(issue).status == "in_progress"
    github.add_pull(pull.branch).merge()  # more work, opened by hand
    poll()
    assert fresh(issue).status == "done"


@pytest.mark.parametrize("since", [repeat(["cancelled"]), ["done", "todo"]])
def test_a_merge_that_is_heard_of_late_overrules_no_person(since, pull, ada, issue):
    pull.merge()
    for status in since:
        edit(ada, issue, status=status)

    poll()

    assert PullRequest.objects.get().state == "merged" and fresh(issue).status == since[-1]


@pytest.mark.parametrize("keeps_access", [True, False])
def test_a_blocked_issue_starts_under_its_own_persons_access(
    keeps_access, pull, ada, member, issue, shared_agent, computer
):
    [run] = (outcome.run for outcome in open_issue(member, blocked_by=[issue.key], assignee=shared_agent.pk).outcomes)
    assert computer.claim() is None
    if not keeps_access:
        configure(ada, shared_agent, access="only_me")

    pull.merge()
    poll()

    work = computer.claim()
    assert (work and run_of(work).person) == (member.member if keeps_access else None)
    assert (fresh(run).status == "cancelled") != keeps_access


@pytest.mark.parametrize("has_left", [repeat(False), True])
def test_one_that_no_person_opened_closes_it_within_its_runs_chain(
    has_left, revision, github, connected, owner, ada, issue, scout
):
    create_automation(by=owner, settings=Settings(name="Notes", agent=scout.pk, prompt="Go.", event="status_changed"))
    pull = github.add_pull(revision.branch.name)
    pull.merge()
    if has_left:
        remove_member(by=owner, member=ada.member)

    deliver(connected.link, *github.delivery("pull-request-closed", pull, connected.secret))
    make_calls()
    sweep()

    firing = Firing.objects.get()
    assert moves(issue) == [("Private Eye", "done")] and (firing.chain_id, firing.hop) == (revision.run.chain_id, 1)
    assert firing.state == ("refused" if has_left else "started")
    assert has_left or ("status", issue.key) in inbox_of(ada)


def test_with_two_repositories_it_closes_when_neither_is_open(pull, github, owner, ada, issue, computer, settings):
    other = GitHub()
    other.full_name, settings.PRIVATE_HOSTS = "acme/app", [github.host, other.host]
    connect_to(other, owner, give_repository(owner, issue, "https://github.com/acme/app"))
    mention(ada, issue, issue.runs.get().agent)
    work, size = computer.start(), protocol.Size(files=1, added=1, removed=0)
    made = {"head": "a" * 40, "base": "0" * 40, "contains": [], "change": size, "total": size}
    computer.report(work, protocol.Committed(checkout=work.code.checkouts[1].id, **made))
    second = opened(ada, Revision.objects.get(head="a" * 40), computer, other)

    pull.merge()
    poll()
    assert not fresh(issue).is_closed
    second.close()
    poll()
    other.close()

    assert fresh(issue).status == "done"
