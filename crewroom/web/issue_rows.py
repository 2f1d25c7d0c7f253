"""An issue as a row of a list or a card of a board shows it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, F, OuterRef
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from runs.models import Run
from workspace.filters import has_open_blocker
from workspace.models import Priority, Status
from workspace.models.issues import CLOSED, IssueQuerySet, Labelling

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
    updated_at: datetime


@lru_cache(maxsize=2000)
def html_of(row: IssueRow, base: str, in_project: bool, year: int) -> SafeString:
    """Each change redraws every open list, in which one row at most is new. A date shows its year unless it is this."""
    return render_to_string("issues/row.html", {"row": row, "base": base, "in_project": in_project})


def rows_of(issues: IssueQuerySet) -> list[IssueRow]:
    """Not as models: making a hundred of those, each with its relations, takes longer than the queries."""
    found = list(
        issues.values(
            *("pk", "key", "title", "status", "priority", "due_date", "updated_at", "project", "project__name"),
            *_ASSIGNEE,
            parent_key=F("parent__key"),
            is_blocked=has_open_blocker("pk"),
            is_worked_on=Exists(Run.objects.under_way().filter(issue=OuterRef("pk"))),
        )
    )
    labels, today = _labels_of([row["pk"] for row in found]), timezone.localdate()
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
            updated_at=row["updated_at"],
        )
        for row in found
    ]


def _labels_of(issue_ids: list[int]) -> defaultdict[int, list[Mark]]:
    labels = defaultdict(list)
    labellings = Labelling.objects.filter(issue__in=issue_ids)
    for name, pk, color, issue_id in sorted(labellings.values_list("label__name", "label", "label__color", "issue")):
        labels[issue_id].append(Mark(name, pk, color))
    return labels
