import os
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Protocol

from django.db import transaction
from django.utils import timezone

from crewroom.actions import events
from crewroom.actions.history import record
from crewroom.actions.writing import acting
from runs.trust import is_untrusted
from workspace.errors import Forbidden, TooLarge
from workspace.forms import NewFile
from workspace.markdown import attachments_in
from workspace.models import Attachment, Comment, HistoryEntry, Issue
from workspace.models.attachments import MAX_ATTACHMENT, AttachmentQuerySet
from workspace.principal import Principal

DRAFT_LIFE = timedelta(days=30)


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def add_attachment(
    *, by: Principal, new: NewFile, content: Readable, issue: Issue | None = None, untrusted: bool = False
) -> Attachment:
    """With no issue it is for a draft, and joins the issue when text that cites it is sent."""
    attachment = Attachment(workspace_id=by.workspace_id, issue=issue, uploader=by.actor, name=new.name)
    attachment.size = store(attachment.path, content)
    try:
        with acting(by):
            attachment.untrusted = untrusted or is_untrusted(by)
            attachment.save()
            if issue:
                record(by.actor, issue, HistoryEntry.Field.ATTACHMENTS, new=attachment.name)
                events.issue_changed(issue)
    except Exception:
        attachment.path.unlink()
        raise
    return attachment


def store(path: Path, content: Readable) -> int:
    """The file is whole and on disk before a row names it. Returns its size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent) as draft:
        while chunk := content.read(2**20):
            draft.write(chunk)
            if draft.tell() > MAX_ATTACHMENT:
                raise TooLarge(f"An attachment can be at most {MAX_ATTACHMENT // 2**20} MiB.")
        draft.flush()
        os.fsync(draft.fileno())
        path.unlink(missing_ok=True)
        path.hardlink_to(draft.name)
        return draft.tell()


def attach_cited(by: Principal, issue: Issue, text: str, comment: Comment | None = None) -> None:
    if cited := attachments_in(text):
        Attachment.objects.visible_to(by).filter(issue=None, uid__in=cited).update(issue=issue, comment=comment)


def may_remove(by: Principal, attachment: Attachment) -> bool:
    return attachment.uploader_id == by.actor.pk or (by.is_person and by.member.is_admin)


def remove_attachment(*, by: Principal, attachment: Attachment) -> None:
    with acting(by):
        if not may_remove(by, attachment):
            raise Forbidden("Only whoever attached a file, or an admin, can remove it.")
        erase(Attachment.objects.filter(pk=attachment.pk))
        if attachment.issue:
            record(by.actor, attachment.issue, HistoryEntry.Field.ATTACHMENTS, old=attachment.name)
            events.issue_changed(attachment.issue)


def erase_abandoned_drafts() -> None:
    with transaction.atomic():
        erase(
            Attachment.objects.filter(
                issue=None, runs=None, automations=None, case_sets=None, created_at__lt=timezone.now() - DRAFT_LIFE
            )
        )


def erase(attachments: AttachmentQuerySet) -> None:
    for attachment in attachments:
        transaction.on_commit(partial(attachment.path.unlink, missing_ok=True))
    attachments.delete()
