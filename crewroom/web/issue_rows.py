"""An issue as a row of a list or a card of a board shows it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from runs.models import Run, TeamRun
from workspace.filters import has_open_blocker
from workspace.models import Issue, Priority, Status
from workspace.models.issues import CLOSED, Labelling
from workspace.precompiled import precompiled

_ASSIGNEE = ("assignee", "assignee__name", "assignee__kind", "assignee__avatar")


class Assignee(NamedTuple):
    pk: UUID
    name: str
    kind: str
    avatar: str


class Mark(NamedTuple):
    name: str
    pk: UUID
    color: str = ""


@dataclass(frozen=True)
class IssueRow:
    """Plain values only, so that two rows are equal just when they look the same."""

    key: str
    title: str
    status: Status
    priority: Priority
    assignee: Assignee | None
    project: Mark | None
    labels: tuple[Mark, ...]
    parent_key: str | None
    due_date: date | None
    is_overdue: bool
    is_blocked: bool
    is_worked_on: bool
    has_team_at_work: bool
    updated_at: datetime


@lru_cache(maxsize=2000)
def html_of(row: IssueRow, base: str, in_project: bool, year: int) -> SafeString:
    """Each change redraws every open list, in which one row at most is new. A date shows its year unless it is this."""
    return render_to_string("issues/row.html", {"row": row, "base": base, "in_project": in_project})


def rows_of(ids: list[int]) -> list[IssueRow]:
    """In the order given. Not as models: making a hundred of those takes longer than the queries."""
    if not ids:
        return []
    found, labels, today = {row["pk"]: row for row in _issues(ids)}, defaultdict(list), timezone.localdate()
    for name, pk, color, issue_id in sorted(_labellings(ids)):
        labels[issue_id].append(Mark(name, pk, color))
    return [
        IssueRow(
            key=row["key"],
            title=row["title"],
            status=Status(row["status"]),
            priority=Priority(row["priority"]),
            assignee=row["assignee"] and Assignee(*(row[name] for name in _ASSIGNEE)),
            project=row["project"] and Mark(row["project__name"], row["project"]),
            labels=tuple(labels[row["pk"]]),
            parent_key=row["parent_key"],
            due_date=row["due_date"],
            is_overdue=bool(row["due_date"] and row["due_date"] < today and row["status"] not in CLOSED),
            is_blocked=row["is_blocked"] and row["status"] not in CLOSED,
            is_worked_on=row["is_worked_on"],
            has_team_at_work=row["has_team_at_work"],
            updated_at=row["updated_at"],
        )
        for row in map(found.__getitem__, ids)
    ]


@precompiled
def _issues(ids: list[int]) -> QuerySet[Issue, Any]:
    return Issue.objects.filter(pk__among=ids).values(
        *("pk", "key", "title", "status", "priority", "due_date", "updated_at", "project", "project__name"),
        *_ASSIGNEE,
        parent_key=F("parent__key"),
        is_blocked=has_open_blocker("pk"),
        is_worked_on=Exists(Run.objects.under_way().filter(issue=OuterRef("pk"))),
        has_team_at_work=Exists(TeamRun.objects.unfinished().filter(issue=OuterRef("pk"), runs__attempt__gt=0)),
    )


@precompiled
def _labellings(ids: list[int]) -> QuerySet[Any, tuple[str, UUID, str, int]]:
    return Labelling.objects.filter(issue__among=ids).values_list("label__name", "label", "label__color", "issue")
