"""An issue with a branch in a connected repository, and short ways to move its pull request along."""

from datetime import timedelta
from functools import cache

from django.test import Client
from django.utils import timezone

from crewroom import protocol
from crewroom.actions.github_calls import poll_github
from crewroom.actions.github_links import GitHubSettings, connect, try_settings
from crewroom.actions.github_readings import GITHUB_CALLS
from crewroom.actions.outgoing import send_due
from crewroom.actions.pull_requests import open_pull_request
from crewroom.actions.pushes import end_push
from crewroom.integrations.github.client import Account
from crewroom.integrations.github.probe import Tested
from crewroom.integrations.github.replies import Repo
from runs.models import GitHubCall, PullRequest
from runs.pull_requests import Check, NewPullRequest, Remark, Standing
from tests.support.github.server import REPO_ID, TOKEN, GitHub


def connect_to(github, admin, repository):
    tested = try_settings(by=admin, repository=repository, given=GitHubSettings(token=TOKEN, api_url=github.url))
    return connect(by=admin, repository=repository, tested=tested)


def do_pushes(computer, github, problem=""):
    for order in computer.pushes():
        if not problem:
            github.push(order.checkout.branch, order.commit)
        end_push(computer.daemon, protocol.Pushed(id=order.id, problem=problem))


def make_calls():
    send_due(GITHUB_CALLS)


def poll():
    """As when the time for each next look has come."""
    PullRequest.objects.exclude(look_at=None).update(look_at=timezone.now() - timedelta(seconds=1))
    poll_github()
    make_calls()


def let_pauses_pass():
    GitHubCall.objects.exclude(due_at=None).update(due_at=timezone.now(), held_until=None)
    make_calls()


def opened(by, revision, computer, github, **fields):
    """The pull request as GitHub has it."""
    open_pull_request(by=by, revision=revision, new=NewPullRequest(**fields))
    do_pushes(computer, github)
    make_calls()
    return github.pulls[-1]


def deliver(link, body, headers):
    return Client().post(f"/hooks/github/{link.pk}", body, "application/json", headers=headers)


unlisted_github = cache(GitHub)  # so that a call to it is refused at once, unless a test lists it


def furnished(admin, branch, text):
    """An open pull request with the text wherever GitHub's can go, made with no call."""
    repo = Repo(id=REPO_ID, full_name="acme/shop", default_branch="main")
    tested = Tested(Account(unlisted_github().url, TOKEN), repo, login=text, lacks=text)
    link = connect(by=admin, repository=branch.repository, tested=tested).link
    check = Check(id="check-1", name=text, state="failed", summary=text, output=text)
    remark = Remark(id="review-1", author=text, kind="approved", body=text, path=text, created_at=timezone.now())
    standing = Standing(checks=[check], remarks=[remark], lacks=text).model_dump(mode="json")
    known = {"state": "open", "number": 1, "url": "https://github.example/1", "stored_standing": standing}
    return PullRequest.objects.create(branch=branch, link=link, title=text, problem=text, **known)
