"""Times that were read in the wrong zone are put right by importing the file again."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef

from crewroom.actions.imports.target import Target
from crewroom.integrations.records import CommentRecord, IssueRecord
from crewroom.integrations.staging import Staged
from workspace.models import Comment, HistoryEntry, Issue

LEAST_MOVE = timedelta(minutes=1)  # a spreadsheet drops seconds


def is_corrected(target: Target, stored: datetime, given: datetime) -> bool:
    """Only by an import that names its zone, or leaving it out once would move every time to UTC."""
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
