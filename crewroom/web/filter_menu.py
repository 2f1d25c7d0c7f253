"""Every filter that can be put on a view or taken off it, as a link."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse

from agents.directory import actors_visible_to
from crewroom.web.pages import in_workspace, show
from workspace.filters import NO_PROJECT, Due, View
from workspace.models import Actor, Label, Priority, Project, Status
from workspace.principal import Principal
from workspace.text import holds_words

MOST_OFFERED = 60
_NAMES = {"me": "Me", "none": "No one", NO_PROJECT: "No project", True: "By an open issue", False: "By no open issue"}


@dataclass(frozen=True)
class FilterChoice:
    field: str
    name: str
    is_on: bool
    link: str


@in_workspace("GET")
def filter_menu(request: HttpRequest, by: Principal) -> HttpResponse:
    view, typed = View.read(request.GET), request.GET.get("find", "")
    offered = [option for option in _options(by) if holds_words(f"{option[0]} {option[2]}", typed)][:MOST_OFFERED]
    return show(request, by, "issues/filter_menu.html", choices=[_choice(view, *option) for option in offered])


def chosen_filters(by: Principal, view: View) -> list[FilterChoice]:
    ids = [who for who in (*view.assignee, *view.creator) if isinstance(who, UUID)]
    names: dict[Any, str] = dict(Actor.objects.filter(workspace=by.workspace_id, pk__in=ids).values_list("pk", "name"))
    chosen = []
    for field in ("status", "priority", "assignee", "creator", "label", "project", "due", "blocked", "parent"):
        value = getattr(view, field)
        for each in value if isinstance(value, list) else [] if value in (None, "") else [value]:
            name = (
                getattr(each, "label", None)
                or names.get(each)
                or (_NAMES.get(each) if field != "label" else "")
                or each
            )
            chosen.append(_choice(view, field, each, str(name)))
    return chosen


def _options(by: Principal) -> Iterator[tuple[str, Any, str]]:
    actors = list(actors_visible_to(by).order_by("name").values_list("pk", "name"))
    yield from (("status", status, str(status.label)) for status in Status)
    yield from (("priority", priority, str(priority.label)) for priority in Priority)
    yield from (("assignee", value, name) for value, name in [("me", "Me"), ("none", "No one"), *actors])
    yield from (
        ("label", name, name) for name in Label.objects.visible_to(by).order_by("name").values_list("name", flat=True)
    )
    projects = Project.objects.visible_to(by).order_by("name").values_list("name", flat=True)
    yield from (("project", name, _NAMES[name] if name == NO_PROJECT else name) for name in [NO_PROJECT, *projects])
    yield from (("due", due, str(due.label)) for due in Due)
    yield from (("blocked", value, _NAMES[value]) for value in (True, False))
    yield from (("creator", value, name) for value, name in [("me", "Me"), *actors])


def _choice(view: View, field: str, value: Any, name: str) -> FilterChoice:
    now = getattr(view, field)
    if isinstance(now, list):
        is_on, toggled = value in now, [each for each in now if each != value] if value in now else [*now, value]
    else:
        is_on, toggled = value == now, View.model_fields[field].default if value == now else value
    return FilterChoice(field.title(), name, is_on, view.link(**{field: toggled}))
