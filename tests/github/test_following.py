"""State, checks and reviews reach the issue by polling or by webhook, within GitHub's limits."""

import time
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.test import Client
from django.utils import timezone

from crewroom.actions import github_readings
from crewroom.actions.github_calls import poll_github
from runs.models import GitHubCall, PullRequest
from tests.support.cast import mention
from tests.support.github.server import FORK_ID, Refusal, signature_of
from tests.support.github.work import deliver, do_pushes, let_pauses_pass, make_calls, poll
from tests.support.listener import Listener
from tests.support.marks import repeat
from tests.support.rest import Api


def known():
    return PullRequest.objects.get()


def minutes_to_next_look():
    return round((known().look_at - timezone.now()) / timedelta(minutes=1))


@pytest.mark.on_both
def test_the_issue_shows_the_head_commits_checks_and_each_reviewers_verdict(pull, github, ada, issue, computer, pages):
    for name, conclusion in [("test", "timed_out"), ("lint", "success"), ("deploy", None), ("docs", "skipped")]:
        github.check(pull.sha, name, conclusion)
    github.status(pull.sha, "ci/jenkins", "error", target_url="javascript:alert(1)")
    for login, state in [("grace", "CHANGES_REQUESTED"), ("grace", "APPROVED"), ("grace", "COMMENTED")]:
        pull.review(login, state)
    pull.review("linus", "CHANGES_REQUESTED")
    pull.comment("acme-bot", "UNSUBMITTED", pull_request_review_id=pull.review("acme-bot", "PENDING", "UNSUBMITTED"))
    pull.title, pull.mergeable = "<i>Mine\0\ud800", False

    poll()

    shown = pages(ada).text("/issues/ACM-1", "related")
    assert "2 failed, 1 pending, 1 passed, 1 skipped" in shown and "Has conflicts" in shown and "&lt;i&gt;Mine" in shown
    assert "grace approved" in shown and "linus asked for changes" in shown
    assert "UNSUBMITTED" not in shown and "javascript:" not in shown
    mention(ada, issue, issue.runs.get().agent)
    Api.of(ada).post(f"/v1/revisions/{computer.commit(computer.start()).pk}/push")
    do_pushes(computer, github)
    make_calls()
    assert Api.of(ada).all("/v1/pull-requests?issue=acm-1")[0]["checks"] == []


def test_polling_costs_nothing_while_there_is_no_news_and_slows_when_it_can(pull, github, connected):
    github.check(pull.sha, "test", "failure", log="##[error]No.")
    poll()
    remaining, github.seen = github.remaining, []

    poll_github()
    make_calls()
    assert not github.seen and minutes_to_next_look() == 1
    poll()
    assert [status for _, status in github.seen] == [304] * 5 and github.remaining == remaining
    assert [check.output for check in known().standing.checks] == ["##[error]No."]

    deliver(connected.link, *github.delivery("ping", pull, connected.secret))
    poll()
    assert minutes_to_next_look() == 10
    PullRequest.objects.update(changed_at=timezone.now() - timedelta(days=8))
    poll()
    assert minutes_to_next_look() == 30
    pull.merge()
    poll()
    poll()
    assert known().look_at is None


def test_every_page_is_read_even_one_that_follows_a_page_that_was_the_last(pull, github):
    for number in range(100):
        pull.review(f"reader-{number}", "COMMENTED")
        github.status(pull.sha, f"shard {number}", "success")
    poll()

    pull.review("last", "APPROVED")
    github.status(pull.sha, "last", "failure")
    for _ in range(2):
        poll()
        standing = known().standing
        assert (len(standing.checks), standing.checks[0].name, standing.verdicts["last"]) == (101, "last", "approved")
    assert {status for _, status in github.seen[-7:]} == {304}

    elsewhere = Listener()
    github.links_to = elsewhere.url
    github.status(pull.sha, "another", "success")
    poll()
    elsewhere.close()
    assert "another host" in known().problem and not elsewhere.requests


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (None, 1800),
        (Refusal(429, "Too many requests", {"Retry-After": 300}), 300),
        repeat(Refusal(403, "You have exceeded a secondary rate limit."), 60),
    ],
)
def test_at_a_rate_limit_nothing_is_asked_until_it_has_passed(refusal, seconds, pull, github, ada, pages):
    def refuse():
        raise refusal

    github.remaining, github.resets_at = 5000 if refusal else 0, int(time.time()) + 1800
    github.mishaps = {"checks_list_for_ref": refuse} if refusal else {}
    pull.draft = True
    poll()
    github.seen.clear()

    pages(ada).submit(f"/pull-requests/{known().pk}/refresh")
    poll()

    held = GitHubCall.objects.get(state="waiting").held_until - timezone.now()
    assert not github.seen and seconds - 30 < held.total_seconds() <= seconds
    assert "rate limit" in pages(ada).text("/issues/ACM-1")
    github.remaining = 5000
    let_pauses_pass()
    assert (known().state, known().problem) == ("draft", "")


def test_a_token_that_may_not_read_check_runs_still_follows_the_rest(pull, github, ada, pages):
    github.forbidden = {"checks_list_for_ref"}
    github.status(pull.sha, "ci", "success")

    poll()

    shown = pages(ada).text("/issues/ACM-1")
    assert "1 passed" in shown and "read check runs" in shown


@pytest.mark.repeat
def test_each_event_brings_the_news_and_a_burst_is_one_reading(pull, github, connected):
    events = ("status", "check-run-completed", "pull-request-review-submitted", "pull-request-review-comment-created")
    for name in (*events, "pull-request-opened"):
        pull.title, github.seen = name, []
        delivery = github.delivery(name, pull, connected.secret)

        assert [deliver(connected.link, *delivery).json() for _ in range(3)] == [{"concerns_a_branch": True}] * 3
        make_calls()

        assert known().title == name and len(github.seen) == 5


def test_news_that_comes_during_a_reading_is_read_after_it(pull, github, connected, monkeypatch):
    def read_and_then_hear(*arguments):
        monkeypatch.undo()
        reading = github_readings.with_github(*arguments)
        pull.close()
        deliver(connected.link, *github.delivery("pull-request-closed", pull, connected.secret))
        return reading

    monkeypatch.setattr(github_readings, "with_github", read_and_then_hear)

    poll()

    assert known().state == "closed"


def test_a_webhook_finds_one_that_was_opened_by_hand_but_not_a_forks(revision, github, connected):
    for repo_id in (FORK_ID, github.id):
        pull = github.add_pull(revision.branch.name, repo_id=repo_id)
        deliver(connected.link, *github.delivery("pull-request-opened", pull, connected.secret))
        make_calls()
        assert list(PullRequest.objects.values_list("number", flat=True)) == [2] * (repo_id == github.id)


def test_a_delivery_counts_only_with_its_own_signature(pull, github, connected):
    link, secret = connected.link, connected.secret
    body, headers = github.delivery("pull-request-closed", pull, secret)
    unsigned = {name: value for name, value in headers.items() if "Signature" not in name}
    forged = [{}, signature_of(body, "another"), signature_of(body + b" ", secret), {"X-Hub-Signature-256": "sha256=é"}]

    assert {deliver(link, body, unsigned | signature).status_code for signature in forged} == {401}
    for junk in (b"{", b"[]", b"\xff", b'{"pull_request": 1}', b"[" * 100_000):
        assert deliver(link, junk, unsigned | signature_of(junk, secret)).status_code == 400
    assert deliver(link, b" " * (2**20 + 1), headers).status_code == 413
    assert not GitHubCall.objects.filter(state="waiting").exists()
    assert 429 in {deliver(link, body, unsigned).status_code for _ in range(62)}  # over 30 in either of two minutes

    form = urlencode({"payload": body}).encode()  # GitHub's default content type
    signed = unsigned | signature_of(form, secret)
    reply = Client().post(f"/hooks/github/{link.pk}", form, "application/x-www-form-urlencoded", headers=signed)
    assert reply.json() == {"concerns_a_branch": True}
