"""A delivery from GitHub only says where to look. So one that is repeated, late or out of order changes nothing."""

from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from crewroom.actions import events
from crewroom.actions.github_calls import call_github, followed
from crewroom.actions.writing import writing
from crewroom.integrations.github.deliveries import concern_of
from runs.models import Branch, GitHubLink
from workspace.errors import NotFound

MAX_BODY = 2**20


def take_delivery(id: UUID, headers: Mapping[str, str], body: bytes) -> bool:
    """Whether it concerns one of Crewroom's branches. Most of a busy repository's don't, and take no lock."""
    links = GitHubLink.objects.filter(pk=id)
    if (link := links.select_related("repository__project").first()) is None:
        raise NotFound("No repository is connected at this address.")
    concern = concern_of(headers, body, secret=link.secrets["webhook"], github_id=link.github_id)
    which = Q(pull_request__head=concern.commit) if concern.commit else Q(name=concern.branch)
    branches = list(Branch.objects.worked_on().filter(which, repository=link.repository_id))
    now, workspace_id = timezone.now(), link.repository.project.workspace_id
    is_news = link.delivered_at is None or now - link.delivered_at > timedelta(minutes=1)
    if branches or is_news:
        with writing(workspace_id):
            if not links.update(delivered_at=now):
                return False
            for branch in branches:
                call_github(followed(branch, link))
            if link.delivered_at is None:
                events.announce(workspace_id, "projects")
    return bool(branches)
