"""Commits on issues' branches, and their reviews."""

from uuid import UUID

from pydantic import Field

from crewroom import protocol
from crewroom.integrations.records.base import Moment, Record
from workspace.forms import NewLineComment


class LineCommentRecord(NewLineComment):
    author: UUID
    quote: str
    sent_in: UUID
    created_at: Moment


class RevisionRecord(Record):
    section = "revisions"
    id: UUID
    run: UUID
    repository: UUID
    branch: str = Field(pattern=r"^crewroom/[\w-]+$", max_length=100)
    folder: str = Field(pattern=r"^\w[\w.-]*$", max_length=70)
    is_tip: bool
    is_pushed: bool
    head: protocol.Commit
    base: protocol.Commit
    change: protocol.Size
    total: protocol.Size
    conflicts: list[str]
    created_at: Moment
    pieces: list[protocol.Piece]
    line_comments: list[LineCommentRecord]
