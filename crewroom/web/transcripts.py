"""A page of a run's steps. A browser asks for the next over its socket, and for any other over HTTP."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string

from crewroom.web.pages import in_workspace, lazy, number_in
from crewroom.web.steps import Steps
from runs.models import Run, RunEvent
from workspace.precompiled import partial_row, prepared
from workspace.principal import Principal

EVENTS_A_PAGE = 1000


@dataclass(frozen=True)
class StepsPage:
    html: str
    first: int
    resume_from: int
    more: bool


def page_of_steps(by: Principal, id: UUID, *, first: int = 0, before: int = 0) -> StepsPage | None:
    """From a number on, before one, or the last page."""
    end = first + EVENTS_A_PAGE
    rows = _events(by, id, first, end) if first else []
    if not (run := _run_of(id, rows[0]) if rows else next(iter(_transcribed(by, id)), None)):
        return None
    if not first:
        end = before or run.last_seq + 1
        rows = _events(by, id, first := max(end - EVENTS_A_PAGE, 1), end)
    steps, more = Steps(rows, first_seq=first), end <= run.last_seq
    decided = lazy(lambda: list(run.approvals.exclude(allowed=None).select_related("decided_by")))
    html = render_to_string("runs/steps.html", {"run": run, "steps": steps, "approvals": decided})
    return StepsPage(html, first, max(steps.resume_from, first + 1) if more else steps.resume_from, more)


@in_workspace("GET")
def run_steps(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    page = page_of_steps(by, id, first=number_in(request, "from"), before=number_in(request, "before"))
    if page is None:
        raise Http404
    headers = {"X-First": page.first, "X-Resume-From": page.resume_from, "X-More": "yes" * page.more}
    return HttpResponse(page.html, headers=headers)


@prepared
def _transcribed(by: Principal, id: UUID) -> QuerySet[Run]:
    return Run.objects.readable_by(by).only("last_seq", "status").filter(pk=id)


@prepared
def _events(by: Principal, id: UUID, first: int, end: int) -> QuerySet[RunEvent, Any]:
    """With their run, so that the next steps take one query."""
    rows = RunEvent.objects.filter(Exists(Run.objects.readable_by(by).filter(pk=id)), run=id)
    rows = rows.filter(seq__gte=first, seq__lt=end).order_by("seq")
    return rows.values_list("seq", "data", "run__last_seq", "run__status", named=True)


def _run_of(id: UUID, event: Any) -> Run:
    return partial_row(Run, id=id, last_seq=event.run__last_seq, status=event.run__status)
