"""The pages that list issues: all, one's own, a project's, and a saved view."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404

from crewroom.actions.views import delete_view, may_change_view, save_view
from crewroom.exports import view_export
from crewroom.web.filter_menu import FilterChoice, chosen_filters
from crewroom.web.issue_groups import Listing
from crewroom.web.pages import go, in_workspace, lazy, posted, show
from workspace.filters import Grouping, Sort, View
from workspace.forms import ViewToSave
from workspace.models import SavedView
from workspace.principal import Principal


@dataclass
class Controls:
    """The links that change a view. `fixed` are the filters that the page itself stands for."""

    by: Principal
    view: View
    fixed: dict[str, Any]

    @cached_property
    def whole(self) -> View:
        return self.view.model_copy(update=self.fixed)

    @property
    def tabs(self) -> list[tuple[str, str, bool]]:
        return [
            (tab.title(), self.view.link(tab=tab), tab == self.view.current_tab) for tab in ("open", "closed", "all")
        ]

    @property
    def groupings(self) -> list[tuple[str, str, bool]]:
        return [(str(group.label), self.view.link(group=group), group == self.view.group) for group in Grouping]

    @property
    def sorts(self) -> list[tuple[str, str, bool]]:
        return [(str(sort.label), self.view.link(sort=sort), sort == self.view.sort) for sort in Sort]

    @property
    def other_layout(self) -> str:
        return self.view.link(layout="list" if self.view.layout == "board" else "board")

    @property
    def without_words(self) -> list[tuple[str, list[str]]]:
        return list(QueryDict(self.view.link(q="")[1:]).lists())

    @cached_property
    def filters(self) -> list[FilterChoice]:
        return chosen_filters(self.by, self.view)


def show_issues(
    request: HttpRequest,
    by: Principal,
    template: str,
    *,
    view: View | None = None,
    fixed: dict[str, Any] | None = None,
    **context: Any,
) -> HttpResponse:
    controls = Controls(by, view or View.read(request.GET), fixed or {})
    listing = lazy(lambda: Listing(request, by, controls.whole))
    rows = {"rows": "issues/list.html"}
    return show(request, by, template, rows, view=controls.view, controls=controls, listing=listing, **context)


@in_workspace("GET")
def all_issues(request: HttpRequest, by: Principal) -> HttpResponse:
    return show_issues(request, by, "issues/list.html", heading="Issues")


@in_workspace("GET")
def my_issues(request: HttpRequest, by: Principal) -> HttpResponse:
    return show_issues(request, by, "issues/list.html", heading="My issues", fixed={"assignee": ["me"]}, mine=True)


@in_workspace("GET")
def saved_view(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    saved = _saved(by, id)
    view = View.read(request.GET if "layout" in request.GET else QueryDict(saved.query))
    context: dict[str, Any] = {
        "saved": saved,
        "may_change": may_change_view(by, saved),
        "is_changed": view.address() != saved.query,
    }
    return show_issues(request, by, "issues/list.html", view=view, heading=saved.name, **context)


@in_workspace("GET", "POST")
def save(request: HttpRequest, by: Principal, id: UUID | None = None) -> HttpResponse:
    saved = _saved(by, id) if id else None
    if request.method == "GET":
        return show(request, by, "issues/save_view.html", saved=saved, query=View.read(request.GET).address())
    saved = save_view(by=by, new=posted(request, ViewToSave), replacing=saved)
    return go(request, "saved_view", by.member.workspace.slug, saved.pk)


@in_workspace("POST")
def delete(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    delete_view(by=by, view=_saved(by, id))
    return go(request, "issues", by.member.workspace.slug)


@in_workspace("GET")
def view_links(request: HttpRequest, by: Principal) -> HttpResponse:
    return show(request, by, "components/view_links.html", here=request.GET.get("here", ""))


@in_workspace("GET")
def export(request: HttpRequest, by: Principal) -> HttpResponseBase:
    return view_export(by, View.read(request.GET))


def _saved(by: Principal, id: UUID) -> SavedView:
    return get_object_or_404(SavedView.objects.visible_to(by), pk=id)
