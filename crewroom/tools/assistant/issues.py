"""Finding one's way in the tracker. An assistant, unlike a run, is given no prompt that says who and what is there."""

from typing import Any
from uuid import UUID

from django.conf import settings
from pydantic import Field, JsonValue

from crewroom.tools import tracker
from crewroom.tools.tool import Nothing, Tool
from workspace.errors import Invalid
from workspace.filters import Due, IssueFilter
from workspace.forms import AnyPriority
from workspace.inputs import LabelName
from workspace.models import Label, Member, Project
from workspace.models.issues import OPEN
from workspace.principal import Principal
from workspace.scopes import Scope, in_order

MOST_NAMES = 200  # of each kind


class Search(tracker.Search):
    only_open: bool = Field(False, description="Leaves out those that are done or cancelled.")
    priority: AnyPriority | None = None
    assignee: str = Field(
        "", max_length=100, description="`me`, `none`, or the slug or name of a person, agent or team."
    )
    project: LabelName | None = Field(None, description="A project's name.")
    label: LabelName | None = Field(None, description="A label's name.")
    due: Due | None = None


def get_workspace(by: Principal, _: Nothing) -> JsonValue:
    """Says who you act as and what your token may do, and names the workspace's people, projects and labels."""
    members = Member.objects.visible_to(by).select_related("actor").order_by("actor__slug")[:MOST_NAMES]
    projects = Project.objects.visible_to(by).active().order_by("name").values_list("name", flat=True)
    labels = Label.objects.visible_to(by).order_by("name").values_list("name", flat=True)
    return {
        "name": by.member.workspace.name,
        "issue_url": f"{settings.BASE_URL}/w/{by.member.workspace.slug}/issues/{{key}}",
        "you": {"slug": by.actor.slug, "name": by.actor.name, "role": by.member.role},
        "scopes": [scope.value for scope in in_order(by.scopes)],
        "people": [{"slug": member.actor.slug, "name": member.actor.name} for member in members],
        "projects": list(projects[:MOST_NAMES]),
        "labels": list(labels[:MOST_NAMES]),
    }


def search_issues(by: Principal, search: Search) -> JsonValue:
    """Lists the newest issues that pass every filter and hold every word of the query, 30 at a time."""
    for name, model in (("project", Project), ("label", Label)):
        if (called := getattr(search, name)) and not model.objects.visible_to(by).called(called).exists():
            raise Invalid.at(name, f"No {name} has this name. get_workspace lists them.")
    chosen = search.model_dump(include={"status", "priority", "project", "label"}, exclude_none=True)
    chosen |= {"assignee": _assignee(by, search.assignee)} if search.assignee else {}
    found = IssueFilter(**{name: [value] for name, value in chosen.items()}, due=search.due).narrow(by)
    return tracker.found_among(by, found.filter(status__in=OPEN) if search.only_open else found, search)


def post_comment(by: Principal, say: tracker.Say) -> JsonValue:
    """Comments on an issue under your person's name, in Markdown. `@slug` mentions a person, or starts an agent or a
    team. A reply to an agent, or a comment on an issue that is assigned to one, may start it too."""
    return tracker.post_comment(by, say)


def _assignee(by: Principal, name: str) -> UUID | str | None:
    return name if name in ("me", "none") else tracker.assignee_called(by, name)


TOOLS: list[Tool[Any]] = [
    Tool(get_workspace, Nothing, read_only=True, scope=Scope.READ),
    Tool(search_issues, Search, read_only=True, scope=Scope.READ),
    Tool(post_comment, tracker.Say, scope=Scope.WRITE),
]
