"""What the API replies with about issues and all around them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import F, QuerySet
from pydantic import BaseModel

from crewroom.api.shapes import Consequences, MessageShape, Shape
from workspace.models import Attachment, Comment, HistoryEntry, Issue, Label, Notification, Priority, Status
from workspace.models.issues import Blocking, Labelling
from workspace.precompiled import precompiled
from workspace.progress import progress_of


class IssueShape(BaseModel):
    key: str
    title: str
    description: str
    status: Status
    priority: Priority
    assignee: UUID | None
    creator: UUID
    project: UUID | None
    labels: list[str]
    due_date: date | None
    parent: str | None
    blocked_by: list[str]
    external_key: str | None
    revision: int
    created_at: datetime
    updated_at: datetime

    @classmethod
    def by_id(cls, ids: list[int], **given: Any) -> dict[int, Self]:
        rows = {row["pk"]: row for row in _issues(ids)}
        labels, blockers = defaultdict(list), defaultdict(list)
        for pk, name in _labels(ids):
            labels[pk].append(name)
        for pk, key in _blockers(ids):
            blockers[pk].append(key)
        return {
            pk: cls(
                **row | {"external_key": row["external_key"] or None},
                parent=row["parent_key"],
                labels=sorted(labels[pk]),
                blocked_by=blockers[pk],
                **given,
            )
            for pk, row in rows.items()
        }

    @classmethod
    def of(cls, issue: Issue, **given: Any) -> Self:
        return cls.by_id([issue.pk], **given)[issue.pk]


@precompiled
def _issues(ids: list[int]) -> QuerySet[Issue, Any]:
    own = [name for name in IssueShape.model_fields if name not in ("labels", "parent", "blocked_by")]
    return Issue.objects.filter(pk__among=ids).values("pk", *own, parent_key=F("parent__key"))


@precompiled
def _labels(ids: list[int]) -> QuerySet[Any, tuple[int, str]]:
    return Labelling.objects.filter(issue__among=ids).values_list("issue", "label__name")


@precompiled
def _blockers(ids: list[int]) -> QuerySet[Any, tuple[int, str]]:
    return (
        Blocking.objects.filter(from_issue__among=ids).order_by("to_issue").values_list("from_issue", "to_issue__key")
    )


class SavedIssueShape(IssueShape, Consequences):
    still_running: list[UUID]
    teams_still_running: list[UUID]


class EditedShape(Consequences):
    starting: int  # new runs
    blocked: int  # those of them that wait for a blocker


class HistoryShape(Shape):
    id: UUID
    actor: UUID
    field: HistoryEntry.Field
    old: str
    new: str
    note: str
    created_at: datetime


class CommentShape(MessageShape):
    author_name: str  # an imported name is in no other list
    parent: UUID | None
    edited_at: datetime | None
    reactions: dict[str, list[UUID]] = {}

    @classmethod
    def of(cls, row: Comment, **given: Any) -> Self:
        if "reactions" not in given:
            given["reactions"] = defaultdict(list)
            for reaction in row.reactions.all():
                given["reactions"][reaction.emoji].append(reaction.actor_id)
        return super().of(row, author_name=row.author.name, **given)


class PostedCommentShape(CommentShape, Consequences):
    pass


class AttachmentShape(Shape):
    id: UUID
    name: str
    size: int
    uploader: UUID
    comment: UUID | None
    created_at: datetime

    @classmethod
    def of(cls, row: Attachment, **given: Any) -> Self:
        return super().of(row, id=row.uid)


class ProjectShape(Shape):
    id: UUID
    name: str
    brief: str
    lead: UUID | None
    triage: bool
    archived: bool
    revision: int
    issues: int  # cancelled ones don't count
    done: int

    @classmethod
    def each(cls, rows: Sequence[Any]) -> list[Self]:
        progress = progress_of(rows)
        return [
            cls.of(row, archived=bool(row.archived_at), issues=progress[row.pk].total, done=progress[row.pk].done)
            for row in rows
        ]


class LabelShape(Shape):
    id: UUID
    name: str
    color: Label.Color


class ViewShape(Shape):
    id: UUID
    name: str
    query: str
    shared: bool
    owner: UUID


class NotificationShape(Shape):
    id: UUID
    kind: Notification.Kind
    actor: UUID
    issue: str | None
    chat: UUID | None
    run: UUID | None
    comment: UUID | None
    subject: str
    path: str
    news: str
    read: bool
    archived: bool
    created_at: datetime

    @classmethod
    def of(cls, row: Notification, **given: Any) -> Self:
        return super().of(row, issue=row.issue.key if row.issue else None, run=row.run_id)
