"""Settings → GitHub, and what can be done from an issue's pull request."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from crewroom.actions import github_links, pull_requests
from crewroom.actions.github_feedback import send_feedback
from crewroom.actions.writing import require_admin
from crewroom.integrations.github.addresses import API, name_on_github, usual_api_of
from crewroom.web.pages import done, in_workspace, posted, show
from runs.models import GitHubLink, PullRequest, Revision
from runs.pull_requests import MAX_BODY, NewPullRequest, WhichFeedback
from workspace.models import Repository
from workspace.principal import Principal


@in_workspace("GET")
def repository_list(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, github_links.SET_UP)
    repositories = Repository.objects.visible_to(by).select_related("project", "github")
    rows = [(one, getattr(one, "github", None), name_on_github(one.address)) for one in repositories]
    return show(request, by, "github/settings.html", rows=rows)


@in_workspace("GET", "POST", fetches=True)  # connecting twice is the same as once
def connect(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    repository = _repository(by, id)
    if request.method == "GET":
        link = GitHubLink.objects.visible_to(by).filter(repository=repository).first()
        api_url, name = link.api_url if link else usual_api_of(repository.address), name_on_github(repository.address)
        return show(request, by, "github/connect.html", link=link, name=name, api_url=api_url * (api_url != API))
    given = posted(request, github_links.GitHubSettings)
    tested = github_links.try_settings(by=by, repository=repository, given=given)
    made = github_links.connect(by=by, repository=repository, tested=tested)
    if made.secret:
        return show(request, by, "github/webhook.html", made=made, is_new=True)
    return done("projects", toast=_works(made.link))


@in_workspace("POST", fetches=True)  # each press is a new test
def test(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    link = _link(by, id)
    link = github_links.record_test(by=by, link=link, result=github_links.try_again(by=by, link=link))
    return done("projects", toast="The test failed." if link.problem else _works(link))


@in_workspace("POST")
def secret(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    return show(request, by, "github/webhook.html", made=github_links.replace_secret(by=by, link=_link(by, id)))


@in_workspace("POST")
def disconnect(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    github_links.disconnect(by=by, link=_link(by, id))
    return done("projects")


@in_workspace("GET", "POST")
def open_one(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    revision = get_object_or_404(Revision.objects.visible_to(by), pk=id)
    branch, answer = revision.branch, revision.run.answer
    if request.method == "POST":
        pull_requests.open_pull_request(by=by, revision=revision, new=posted(request, NewPullRequest))
        return done(f"issue:{branch.issue_id}")
    link = get_object_or_404(GitHubLink, repository=branch.repository_id)
    refused = PullRequest.objects.filter(branch=branch).exclude(refusal="").first()
    title = refused.asked["title"] if refused else pull_requests.usual_title(branch)
    body = refused.asked["body"].rpartition("\n\n")[0] if refused else answer.body[:MAX_BODY] if answer else ""
    return show(request, by, "github/open.html", revision=revision, link=link, title=title, body=body)


@in_workspace("POST")
def refresh(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    pull_requests.refresh(by=by, pull=_pull(by, id))
    return done(toast="Asking GitHub. Any change shows here.")


@in_workspace("POST")
def feedback(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    sent = send_feedback(by=by, pull=_pull(by, id), which=posted(request, WhichFeedback))
    return done(f"issue:{sent.comment.issue_id}")


def _works(link: GitHubLink) -> str:
    return f"Connected to {link.full_name} as {link.login}."


def _repository(by: Principal, id: UUID) -> Repository:
    repository = get_object_or_404(Repository.objects.visible_to(by), pk=id)
    require_admin(by, github_links.SET_UP)
    return repository


def _link(by: Principal, id: UUID) -> GitHubLink:
    return get_object_or_404(GitHubLink.objects.visible_to(by), repository=_repository(by, id))


def _pull(by: Principal, id: UUID) -> PullRequest:
    return get_object_or_404(PullRequest.objects.visible_to(by), pk=id)


routes = [
    path("settings/github", repository_list, name="github"),
    path("repositories/<uuid:id>/github", connect, name="connect_github"),
    path("repositories/<uuid:id>/github/test", test, name="test_github"),
    path("repositories/<uuid:id>/github/secret", secret, name="github_secret"),
    path("repositories/<uuid:id>/github/disconnect", disconnect, name="disconnect_github"),
    path("changes/<uuid:id>/pull-request", open_one, name="open_pull_request"),
    path("pull-requests/<uuid:id>/refresh", refresh, name="refresh_pull_request"),
    path("pull-requests/<uuid:id>/feedback", feedback, name="send_feedback"),
]
