"""What hangs on an issue: comments, history and attachments."""

import io
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from django.db import DatabaseError

from crewroom.actions.attachments import upload
from crewroom.actions.files import take_back
from crewroom.actions.imports.target import Target, built, need
from crewroom.actions.imports.times import corrected_comments
from crewroom.integrations.records import AttachmentRecord, CommentRecord, HistoryRecord
from crewroom.integrations.staging import Staged
from workspace.bulk import insert_rows
from workspace.models import Actor, Attachment, Comment, HistoryEntry, Reaction


def judge_comments(
    target: Target, batch: list[Staged[CommentRecord]]
) -> tuple[dict[UUID, Staged[CommentRecord]], dict[UUID, CommentRecord]]:
    """The new ones, and those whose time moves."""
    new = target.absent(Comment, batch)
    moved = corrected_comments(target, batch) if len(new) < len(batch) else {}
    target.changed.update(record.issue for record in (*(staged.record for staged in new.values()), *moved.values()))
    return new, moved


def write_comments(target: Target, batch: list[Staged[CommentRecord]]) -> None:
    new, moved = judge_comments(target, batch)
    Comment.objects.bulk_update(
        [Comment(pk=pk, created_at=one.created_at) for pk, one in moved.items()], ["created_at"]
    )
    issues = target.issue_ids(staged.record.issue for staged in new.values())
    answered = [target.local(staged.record.parent) for staged in new.values() if staged.record.parent]
    found = Comment.objects.filter(pk__in=answered).values_list("pk", "issue", "root")
    threads = {pk: (issue_id, root or pk) for pk, issue_id, root in found}

    def build(pk: UUID, record: CommentRecord) -> dict[str, Any]:
        issue_id, author = need(issues, record.issue, "issue"), target.actor(record.author)
        parent = target.local(record.parent) if record.parent else pk
        its_issue, root = threads.get(parent, (None, pk))
        is_reply = its_issue == issue_id
        threads[pk] = (issue_id, root if is_reply else pk)
        return {
            "id": pk,
            "issue_id": issue_id,
            "author_id": author,
            "team_id": target.of_kind(Actor.Kind.TEAM, record.team) if record.team else None,
            "parent_id": parent if is_reply else None,
            "root_id": root if is_reply else None,
            "body": record.body,
            "mentions": target.mentions(record.mentions),
            "created_at": record.created_at,
            "edited_at": record.edited_at,
            "deleted_at": record.deleted_at,
            "imported": True,
        }

    insert_rows(Comment, built(new, build))
    reactions = [
        Reaction(comment_id=pk, actor=actor, emoji=reaction.emoji, created_at=reaction.created_at)
        for pk, staged in new.items()
        for reaction in staged.record.reactions
        if not staged.result and (actor := target.find(reaction.actor))
    ]
    Reaction.objects.bulk_create(reactions, ignore_conflicts=True)


def write_history(target: Target, batch: list[Staged[HistoryRecord]]) -> None:
    issues = target.issue_ids(staged.record.issue for staged in batch)

    def build(pk: UUID, record: HistoryRecord) -> HistoryEntry:
        linked = {"issue_id": need(issues, record.issue, "issue"), "actor_id": target.actor(record.actor)}
        return HistoryEntry(id=pk, imported=True, **linked, **record.model_dump(exclude={"id", "issue", "actor"}))

    target.insert(HistoryEntry, target.absent(HistoryEntry, batch), build)


@contextmanager
def uploading(target: Target, batch: list[Staged[Any]]) -> Iterator[None]:
    """Around a batch's transaction, so that its attachments go to the store before the lock is taken."""
    if type(batch[0].record) is not AttachmentRecord:
        yield
        return
    own = Attachment.objects.filter(workspace=target.workspace, uid__in=[staged.record.id for staged in batch])
    there = set(own.values_list("uid", flat=True))
    try:
        for record in (staged.record for staged in batch if staged.record.id not in there):
            target.uploads[record.id] = upload(io.BytesIO(b"".join(map(b64decode, record.content))))
        yield
    finally:
        keys, target.uploads = {stored.key for stored in target.uploads.values()}, {}
        with suppress(DatabaseError):
            for key in keys - set(own.values_list("stored_as", flat=True)):
                take_back(key)


def write_attachments(target: Target, batch: list[Staged[AttachmentRecord]]) -> None:
    issues = target.issue_ids(staged.record.issue for staged in batch)
    new = {staged.record.id: staged for staged in batch if staged.record.id in target.uploads}

    def build(uid: UUID, record: AttachmentRecord) -> Attachment:
        issue_id = need(issues, record.issue, "issue") if record.issue else None
        return Attachment(
            workspace=target.workspace,
            uid=uid,
            issue_id=issue_id,
            comment=Comment.objects.filter(pk=target.local(record.comment), issue=issue_id).first()
            if record.comment
            else None,
            uploader_id=target.actor(record.uploader),
            name=record.name,
            created_at=record.created_at,
            imported=True,
            stored_as=target.uploads[uid].key,
            size=target.uploads[uid].size,
        )

    target.insert(Attachment, new, build)
