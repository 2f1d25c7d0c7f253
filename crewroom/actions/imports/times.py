"""The zone that a file is read in. Times that were read in the wrong one are put right by importing it again."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef

from crewroom.actions.imports.target import Target
from crewroom.integrations.records import CommentRecord, IssueRecord
from crewroom.integrations.staging import Staged
from workspace.models import Comment, HistoryEntry, Import, Issue

LEAST_MOVE = timedelta(minutes=1)  # a spreadsheet drops seconds


def zone_for(job: Import, source: str) -> str:
    """Unless one was chosen, a tracker's files are all read alike, whoever brings them."""
    written = Import.objects.filter(workspace=job.workspace_id, state__in=(Import.State.DONE, Import.State.STOPPED))
    last = written.filter(summary__source=source).order_by("heard_at").last()
    return job.timezone_name or (last.summary["timezone"] if last else job.guessed_zone)


def is_corrected(target: Target, stored: datetime, given: datetime) -> bool:
    """Only in a zone that a person chose: a default is no reason to think that what is stored is wrong."""
    if target.is_our_own_file or not target.zone_name:
        return False
    is_undated = abs(given - target.began_at) < timedelta(seconds=1)
    return not is_undated and abs(given - stored) >= LEAST_MOVE


def correct_issues(target: Target, records: Iterable[IssueRecord]) -> None:
    """One that has been changed or commented on here keeps that as its last update."""
    by_uid = {record.id: record for record in records}
    if not by_uid:
        return
    changes = HistoryEntry.objects.filter(issue=OuterRef("pk"))
    comments = Comment.objects.filter(issue=OuterRef("pk"), imported=False)
    there = target.issues.filter(uid__among=by_uid).only("uid", "updated_at")
    issues = list(there.annotate(is_touched=Exists(changes) | Exists(comments)))
    for issue in issues:
        issue.created_at = by_uid[issue.uid].created_at
        if not issue.is_touched:
            issue.updated_at = by_uid[issue.uid].updated_at
    Issue.objects.bulk_update(issues, ["created_at", "updated_at"])


def corrected_comments(target: Target, batch: list[Staged[CommentRecord]]) -> dict[UUID, CommentRecord]:
    """Of those that an earlier import wrote, by their ids here."""
    by_id = {target.local(staged.record.id): staged.record for staged in batch}
    stored = Comment.objects.filter(pk__among=by_id).values_list("pk", "created_at")
    return {pk: by_id[pk] for pk, at in stored if is_corrected(target, at, by_id[pk].created_at)}
