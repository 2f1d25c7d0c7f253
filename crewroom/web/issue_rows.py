"""An issue as a row of a list or a card of a board shows it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID

from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from runs.models import Run
from workspace.filters import has_open_blocker
from workspace.models import Actor, Label, Priority, Project, Status
from workspace.models.issues import CLOSED, IssueQuerySet, Labelling


@dataclass(frozen=True)
class IssueRow:
    key: str
    title: str
    status: Status
    priority: Priority
    assignee: Actor | None
    project: Project | None
    labels: list[Label]
    parent_key: str | None
    due_date: date | None
    is_overdue: bool
    is_blocked: bool
    is_worked_on: bool
    updated_at: datetime


def rows_of(issues: IssueQuerySet) -> list[IssueRow]:
    """Not as models: making a hundred of those, each with its relations, takes longer than the queries."""
    found = list(
        issues.values(
            *("pk", "key", "title", "status", "priority", "assignee", "project", "due_date", "updated_at"),
            parent_key=F("parent__key"),
            is_blocked=has_open_blocker("pk"),
            is_worked_on=Exists(Run.objects.under_way().filter(issue=OuterRef("pk"))),
        )
    )
    actors = Actor.objects.in_bulk({row["assignee"] for row in found} - {None})
    projects = Project.objects.only("name").in_bulk({row["project"] for row in found} - {None})
    labels, today = _labels_of([row["pk"] for row in found]), timezone.localdate()
    return [
        IssueRow(
            key=row["key"],
            title=row["title"],
            status=Status(row["status"]),
            priority=Priority(row["priority"]),
            assignee=actors.get(row["assignee"]),
            project=projects.get(row["project"]),
            labels=labels[row["pk"]],
            parent_key=row["parent_key"],
            due_date=row["due_date"],
            is_overdue=bool(row["due_date"] and row["due_date"] < today and row["status"] not in CLOSED),
            is_blocked=row["is_blocked"] and row["status"] not in CLOSED,
            is_worked_on=row["is_worked_on"],
            updated_at=row["updated_at"],
        )
        for row in found
    ]


def _labels_of(issue_ids: list[int]) -> defaultdict[int, list[Label]]:
    known: dict[UUID, Label] = {}
    labels = defaultdict(list)
    labellings = Labelling.objects.filter(issue__in=issue_ids).values_list(
        "label__name", "label__color", "label", "issue"
    )
    for name, color, pk, issue_id in sorted(labellings):
        if pk not in known:
            known[pk] = Label(pk=pk, name=name, color=color)
        labels[issue_id].append(known[pk])
    return labels
