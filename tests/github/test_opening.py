"""A person opens it. Whatever goes wrong, a branch gets one pull request."""

from dataclasses import replace
from functools import partial

import pytest

from crewroom.actions.github_readings import GITHUB_CALLS
from crewroom.actions.members import remove_member
from crewroom.actions.outgoing import send_due
from crewroom.actions.runtimes import unpair_daemon
from runs.models import PullRequest
from tests.support.cast import configure, fresh, inbox_of, mention
from tests.support.github.server import FORK_ID, Refusal
from tests.support.github.work import do_pushes, let_pauses_pass, make_calls, opened, poll
from tests.support.marks import repeat
from tests.support.rest import Api


class Crash(BaseException):
    """Nothing catches it, as nothing outlives a kill."""


def ask(person, revision, **fields):
    return Api.of(person).post(f"/v1/revisions/{revision.pk}/pull-request", **fields)


def ours():
    pull = PullRequest.objects.get()
    return pull.state, pull.number


def test_it_is_pushed_first_and_opened_once_however_often_it_is_asked_for(revision, ada, computer, github, pages):
    pages(ada).submit(f"/changes/{revision.pk}/pull-request", title="", body="Streams it.", draft="yes")
    assert ask(ada, revision, title="Again").json()["state"] == "opening"
    poll()
    assert not github.pulls

    do_pushes(computer, github)
    make_calls()

    [pull] = github.pulls
    assert (pull.title, pull.base, pull.sha) == ("ACM-1: Export times out", "main", revision.head)
    assert pull.body.startswith("Streams it.\n\nOpened by Ada Lovelace for [ACM-1](http")
    pull.close()
    assert ask(ada, revision).json()["state"] == "draft"
    poll()
    assert ask(ada, revision).json()["state"] == "closed" and revision.pushes.count() == 1
    poll()
    assert len(github.pulls) == 1 and not fresh(revision.branch.issue).is_closed


def test_only_those_who_may_push_open_one_and_only_of_the_latest_commit(revision, ada, admin, issue, computer, github):
    assert ask(admin, revision).status_code == 403
    mention(ada, issue, revision.run.agent)
    newer = computer.commit(work := computer.start())
    assert Api(work.token).post(f"/v1/revisions/{newer.pk}/pull-request").status_code == 403
    assert ask(ada, revision).status_code == 409 and computer.pushes() == []


@pytest.mark.on_both
def test_a_crash_between_githubs_answer_and_our_commit_opens_no_second(revision, ada, computer, github):
    def crash(call, outcome):
        raise Crash

    ask(ada, revision)
    do_pushes(computer, github)
    with pytest.raises(Crash):
        send_due(replace(GITHUB_CALLS, record=crash))
    assert ours() == ("opening", None)
    github.pulls[0].close()  # so GitHub itself would take another

    let_pauses_pass()

    assert ours() == ("closed", 1) and len(github.pulls) == 1


@pytest.mark.parametrize("mishap", ["a lost answer", repeat("an outage"), repeat("someone quicker")])
def test_it_outlasts(mishap, revision, ada, computer, github):
    def outage():
        raise Refusal(502, "Server Error")

    if mishap == "a lost answer":
        github.loses_answers_of = {"pulls_create"}
    else:
        quicker = partial(github.add_pull, revision.branch.name)
        github.mishaps["pulls_create"] = outage if mishap == "an outage" else quicker
    ask(ada, revision)
    do_pushes(computer, github)
    make_calls()

    let_pauses_pass()

    assert ours() == ("open", 1) and len(github.pulls) == 1 and not PullRequest.objects.get().problem


def test_one_opened_by_hand_is_found_but_not_a_forks_nor_an_older_branchs(revision, ada, computer, github):
    name, long_ago = revision.branch.name, "2020-01-01T00:00:00Z"
    github.add_pull(name, closed_at=long_ago, merged_at=long_ago)
    github.add_pull(name, repo_id=FORK_ID).merge()
    Api.of(ada).post(f"/v1/revisions/{revision.pk}/push")
    do_pushes(computer, github)
    poll()
    assert ours() == ("none", None) and not fresh(revision.branch.issue).is_closed

    github.add_pull(name)
    github.add_pull(name, repo_id=FORK_ID)
    poll()

    assert ours() == ("open", 3)


def test_githubs_refusal_is_shown_in_its_words_and_it_can_be_tried_again(revision, ada, computer, github, pages):
    def refuse():
        fault = {"code": "custom", "message": "Draft pull requests are not supported in this repository."}
        raise Refusal(422, "Validation Failed", errors=[fault])

    github.mishaps["pulls_create"] = refuse
    ask(ada, revision, draft=True, body="Typed with care.")
    do_pushes(computer, github)
    poll()

    assert "Draft pull requests are not supported" in pages(ada).text("/issues/ACM-1")
    assert ("pull_failed", "ACM-1") in inbox_of(ada)
    assert "Typed with care.</textarea>" in pages(ada).text(f"/changes/{revision.pk}/pull-request")
    opened(ada, revision, computer, github)
    assert ours() == ("open", 1) and "not supported" not in pages(ada).text("/issues/ACM-1")


@pytest.mark.parametrize(
    "meanwhile", ["the push fails", repeat("the computer is unpaired"), repeat("its person leaves")]
)
def test_nothing_is_opened_if(meanwhile, revision, owner, ada, member, computer, github):
    configure(ada, revision.run.agent, access="workspace")
    ask(member, revision)

    if meanwhile == "the computer is unpaired":
        unpair_daemon(by=ada, daemon=computer.daemon)
    else:
        if meanwhile == "its person leaves":
            remove_member(by=owner, member=member.member)
        do_pushes(computer, github, problem="No rights." * (meanwhile == "the push fails"))
    poll()

    assert ours() == ("none", None) and PullRequest.objects.get().refusal and not github.pulls


@pytest.mark.parametrize("is_pushed", [False, True])
def test_nothing_is_opened_for_someone_who_has_lost_the_right(is_pushed, revision, ada, member, computer, github):
    configure(ada, revision.run.agent, access="workspace")
    ask(member, revision)
    if is_pushed:
        do_pushes(computer, github)

    configure(ada, revision.run.agent, access="only_me")
    do_pushes(computer, github)
    make_calls()

    assert ours() == ("none", None) and not github.pulls and bool(github.branches) == is_pushed
    assert ("pull_failed", "ACM-1") in inbox_of(member)


def test_a_renamed_repository_is_followed_and_another_in_its_place_is_not(revision, ada, computer, github):
    github.id += 1
    ask(ada, revision)
    do_pushes(computer, github)
    make_calls()
    assert "now another repository" in PullRequest.objects.get().refusal and not github.pulls

    github.id, github.full_name, github.former_names = github.id - 1, "new-owner/store", {"acme/shop"}

    opened(ada, revision, computer, github)
    assert ours() == ("open", 1) and not PullRequest.objects.get().problem
    github.pulls[0].repo_id = FORK_ID  # the same number, in a repository that has taken its name
    github.pulls[0].merge()
    poll()
    assert ours() == ("open", 1) and "now another repository" in PullRequest.objects.get().problem
