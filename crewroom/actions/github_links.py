"""Connecting a repository to GitHub. The token goes in, and never comes out but to the address it was given for."""

import json
import secrets
from dataclasses import dataclass
from typing import Annotated

import httpx2
from django.conf import settings
from django.utils import timezone
from pydantic import AfterValidator, Field

from crewroom.actions import audit, events
from crewroom.actions.github_calls import followed, give_up_opening
from crewroom.actions.outgoing import give_up
from crewroom.actions.writing import acting, require_admin
from crewroom.integrations.github.addresses import API, name_on_github, usual_api_of
from crewroom.integrations.github.client import Account, GitHubError
from crewroom.integrations.github.probe import Tested, probe
from runs.models import GitHubCall, GitHubLink, PullRequest
from runs.models.pull_requests import PullState
from workspace.encryption import encrypt
from workspace.errors import Conflict, Invalid, NotFound
from workspace.inputs import Input, matching
from workspace.models import Audited, Repository
from workspace.models.issues import OPEN
from workspace.principal import Principal
from workspace.text import shorten

SET_UP = "connect repositories to GitHub"
NOT_ON_GITHUB = "Only a repository with a URL such as https://github.com/OWNER/NAME can be connected."


class GitHubSettings(Input):
    token: Annotated[
        str, Field(max_length=1000), AfterValidator(str.strip), matching(r"[!-~]{8,}", "Paste the whole token, alone.")
    ]
    api_url: Annotated[str, Field(max_length=500), AfterValidator(lambda url: url.strip().rstrip("/"))] = Field(
        "", description="For GitHub Enterprise, such as https://github.example.com/api/v3."
    )


@dataclass(frozen=True)
class Connected:
    link: GitHubLink
    secret: str | None  # of its webhook, if that is new


def try_settings(*, by: Principal, repository: Repository, given: GitHubSettings) -> Tested:
    """Calls GitHub, so not within a transaction."""
    require_admin(by, SET_UP)
    if not (name := name_on_github(repository.address)):
        raise Conflict(NOT_ON_GITHUB)
    if not given.api_url and (usual := usual_api_of(repository.address)) != API:
        raise Invalid.at("api_url", f"This repository isn't on github.com. Give its API's address, such as {usual}.")
    if fault := _fault_in(api_url := given.api_url or API):
        raise Invalid.at("api_url", fault)
    try:
        return probe(Account(api_url, given.token), name)
    except GitHubError as error:
        message = "GitHub doesn't know this token, or it has expired." if error.status == 401 else error.message
        raise Invalid.at("token" if 0 < error.status < 500 else "api_url", message) from None


def connect(*, by: Principal, repository: Repository, tested: Tested) -> Connected:
    """Also how a token is replaced, which leaves the webhook as it is."""
    with acting(by):
        require_admin(by, SET_UP)
        if not Repository.objects.current().filter(pk=repository.pk, address=repository.address).exists():
            raise Conflict("The repository was changed or removed meanwhile. Try again.")
        link = GitHubLink.objects.filter(repository=repository).first()
        if link and (link.api_url, link.github_id) != (tested.account.api_url, tested.repo.id):
            unlink(by, repository)
            link = None
        secret = link.secrets["webhook"] if link else _new_secret()
        is_new, link = link is None, link or GitHubLink(repository=repository)
        link.sealed_secrets = _sealed(tested.account.token, secret)
        link.api_url, link.github_id = tested.account.api_url, tested.repo.id
        _note(link, tested)
        for branch in repository.branches.exclude(pushed="").filter(issue__status__in=OPEN, pull_request=None):
            followed(branch, link)
        PullRequest.objects.filter(branch__repository=repository).update(link=link, look_at=timezone.now())
        act = Audited.GITHUB_CONNECTED if is_new else Audited.GITHUB_TOKEN_REPLACED
        audit.record(by, act, link.full_name, repository.pk, address=link.api_url, account=link.login)
        events.announce(by.workspace_id, "projects")
        return Connected(link, secret if is_new else None)


def try_again(*, by: Principal, link: GitHubLink) -> Tested | str:
    """Calls GitHub. A text says what is wrong."""
    require_admin(by, SET_UP)
    try:
        tested = probe(Account(link.api_url, link.secrets["token"]), link.full_name)
    except GitHubError as error:
        return error.message
    return tested if tested.repo.id == link.github_id else f"{link.full_name} is now another repository."


def record_test(*, by: Principal, link: GitHubLink, result: Tested | str) -> GitHubLink:
    with acting(by):
        link = _current(by, link)
        _note(link, result)
        events.announce(by.workspace_id, "projects")
        return link


def replace_secret(*, by: Principal, link: GitHubLink) -> Connected:
    with acting(by):
        link, secret = _current(by, link), _new_secret()
        link.sealed_secrets, link.delivered_at = _sealed(link.secrets["token"], secret), None
        link.save()
        audit.record(by, Audited.GITHUB_SECRET_REPLACED, link.full_name, link.repository_id)
        events.announce(by.workspace_id, "projects")
        return Connected(link, secret)


def disconnect(*, by: Principal, link: GitHubLink) -> None:
    with acting(by):
        unlink(by, _current(by, link).repository)


def unlink(by: Principal, repository: Repository) -> None:
    """Within `acting`. Erases the token. Issues keep what was last known of their pull requests."""
    for link in GitHubLink.objects.filter(repository=repository):
        why = "The repository was disconnected from GitHub."
        give_up(GitHubCall.objects.filter(pull_request__link=link), why)
        for pull in link.pull_requests.filter(state=PullState.OPENING):
            give_up_opening(pull, why)
        link.pull_requests.update(look_at=None, replies={}, problem="")
        audit.record(by, Audited.GITHUB_DISCONNECTED, link.full_name, repository.pk)
        link.delete()
        events.announce(by.workspace_id, "projects")


def _current(by: Principal, link: GitHubLink) -> GitHubLink:
    require_admin(by, SET_UP)
    if current := GitHubLink.objects.visible_to(by).filter(pk=link.pk).first():
        return current
    raise NotFound("This repository is no longer connected to GitHub.")


def _note(link: GitHubLink, result: Tested | str) -> None:
    link.tested_at = timezone.now()
    if isinstance(result, str):
        link.problem = shorten(result, 500)
    else:
        link.full_name, link.default_branch = result.repo.full_name, result.repo.default_branch
        link.login, link.lacks, link.problem = result.login, result.lacks, ""
    link.save()


def _new_secret() -> str:
    return secrets.token_hex(32)


def _sealed(token: str, secret: str) -> str:
    return encrypt(json.dumps({"token": token, "webhook": secret}))


def _fault_in(api_url: str) -> str:
    try:
        url = httpx2.URL(api_url)
    except (httpx2.InvalidURL, ValueError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 < (url.port or 1) < 2**16:
        return "Give an address that begins with https://."
    if url.userinfo or set(api_url) & set("?#{} "):
        return "Give the address alone, with no password and nothing from a ? or # on."
    host = url.raw_host.decode()
    if url.scheme == "http" and not {host, f"{host}:{url.port or 80}"} & set(settings.PRIVATE_HOSTS):
        return "The token would travel unencrypted. Use https://, or list the host in CREWROOM_PRIVATE_HOSTS."
    return ""
