"""What the API replies with about issues and all around them."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from pydantic import Field

from crewroom.api.shapes import Consequences
from crewroom.shapes import CommentShape, IssueShape, Shape
from workspace.models import Attachment, HistoryEntry, Label, Notification


class SavedIssueShape(IssueShape, Consequences):
    still_running: list[UUID] = Field(description="The former assignee's runs, for you to stop or leave.")
    teams_still_running: list[UUID] = Field(description="Likewise, a former team's.")


class EditedShape(Consequences):
    starting: int = Field(description="How many new runs.")
    blocked: int = Field(description="How many of them wait for a blocker.")


class HistoryShape(Shape):
    id: UUID
    actor: UUID
    field: HistoryEntry.Field
    old: str
    new: str
    note: str
    created_at: datetime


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
