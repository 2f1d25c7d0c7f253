"""The worker's side: checking a file, and writing it."""

import logging
import time
from collections import Counter
from contextlib import closing
from datetime import UTC
from typing import Any

from django.utils import timezone

from crewroom.actions import events
from crewroom.actions.imports import agents, comments, issues, links, people, runs
from crewroom.actions.imports.lifecycle import give_up
from crewroom.actions.imports.target import Target
from crewroom.actions.writing import acting, let_others_write, require_admin
from crewroom.integrations import records, workspace_file
from crewroom.integrations.formats import rows_in
from crewroom.integrations.reading import Broken, Reading, UnclearDates
from crewroom.integrations.staging import INDEXING, Staging
from crewroom.integrations.summary import StatusCount, Summary
from workspace.bulk import checkpoint, refresh_statistics, tune_for_bulk
from workspace.dates import zone_called
from workspace.errors import Problem
from workspace.models import Import, ImportedLink, Workspace

log = logging.getLogger(__name__)

TRANSACTION_SECONDS = 0.07  # aimed at; a busy machine can treble it
FIRST_BATCH, LARGEST_BATCH = 20, 1000
FIRST_STATISTICS = 300  # rows
PROGRESS_SECONDS = 0.4

_WRITERS: dict[type[records.Record], Any] = {
    records.PersonRecord: people.write_people,
    records.AgentRecord: agents.write_agents,
    records.LabelRecord: issues.write_labels,
    records.ProjectRecord: issues.write_projects,
    records.IssueRecord: issues.write_issues,
    records.LinkRecord: links.write_links,
    records.CommentRecord: comments.write_comments,
    records.HistoryRecord: comments.write_history,
    records.AttachmentRecord: comments.write_attachments,
    records.ViewRecord: people.write_views,
    records.ChatRecord: runs.write_chats,
    records.MessageRecord: runs.write_messages,
    records.RunRecord: runs.write_runs,
    records.EventRecord: runs.write_events,
}
# The first halves of some writers, which say what would change.
_JUDGES: dict[type[records.Record], Any] = {
    records.PersonRecord: people.judge_people,
    records.IssueRecord: issues.judge_issues,
    records.LinkRecord: links.judge_links,
    records.CommentRecord: comments.judge_comments,
}


class Replaced(Exception):
    """Another worker has taken the import over, or it was discarded."""


def work_on(import_id: str, attempt: int) -> None:
    job = (
        Import.objects.at_work()
        .select_related("person__actor", "workspace")
        .filter(pk=import_id, attempt=attempt)
        .first()
    )
    if job is None:
        return
    try:
        (_check if job.state == Import.State.CHECKING else _write)(job)
    except Replaced:
        pass
    except (Broken, Problem) as error:
        give_up(job, str(error), asks_date_order=isinstance(error, UnclearDates))
    except Exception:
        log.exception("Import %s failed", job.pk)
        give_up(job, "Crewroom met an error, which is in the server's log.")


def _save(job: Import, **fields: Any) -> None:
    """Also a sign of life. It holds only if no one has moved the import since this worker last did."""
    same = Import.objects.filter(pk=job.pk, attempt=job.attempt, state=job.state, progress=job.progress)
    if not same.update(heard_at=timezone.now(), **fields):
        raise Replaced
    for name, value in fields.items():
        setattr(job, name, value)


class _Pace:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def is_due(self) -> bool:
        if time.monotonic() - self._last < PROGRESS_SECONDS:
            return False
        self._last = time.monotonic()
        return True


def _check(job: Import) -> None:
    pace = _Pace()

    def on_progress(position: int) -> None:
        if pace.is_due():
            _save(job, progress=position)
            events.import_changed(job)

    _save(job, checked_in=job.attempt)
    for earlier in job.folder.glob("records-*"):
        earlier.unlink()
    reading = Reading(job.upload, zone_called(job.timezone_name) or UTC, job.date_order, job.created_at, on_progress)
    with closing(Staging(job.staging_file)) as staging:
        highest = _stage(reading, staging, job)
        total = staging.make_plan()
        target, step, could_change = Target(job, reading.source), 0, False
        while step < total:
            phase = staging.phase_after(step)
            if phase > records.KINDS.index(records.CommentRecord if could_change else records.IssueRecord):
                break
            batch = staging.batch(after=step, most=500)
            if judge := _JUDGES.get(records.KINDS[phase]):
                judge(target, batch)
                staging.settle(batch, target.take_changed())
            step += len(batch)
            # Only an issue that is otherwise unchanged can be changed by a link or a comment.
            could_change |= any(staged.result == "unchanged" for staged in batch)
            on_progress(job.size)
        summary = Summary(
            source=reading.source,
            statuses=[
                StatusCount(theirs=theirs, ours=ours, count=count)
                for (theirs, ours), count in reading.statuses.most_common()
            ],
            used_columns=list(reading.used_columns),
            kept_columns=dict(reading.kept_columns),
            empty_columns=reading.empty_columns,
            matched_people=target.matched_people,
            unmatched_people=target.unmatched_people,
        )
        found = _counted(summary, staging)
    _save(
        job,
        state=Import.State.READY,
        summary=found,
        progress=0,
        total=total,
        highest_number=highest,
        date_order=reading.date_order,
    )
    events.import_changed(job)


def _stage(reading: Reading, staging: Staging, job: Import) -> int:
    """Returns the highest number among the keys that have this workspace's prefix."""
    highest, is_empty = 0, True
    for row in rows_in(reading):
        staging.add(row, by_age=reading.source != workspace_file.SOURCE)
        is_empty = False
        if row.records and isinstance(row.records[0], records.IssueRecord):
            prefix, _, number = issues.wanted_key(job.workspace, row.records[0]).rpartition("-")
            highest = max(highest, int(number)) if prefix == job.workspace.issue_prefix else highest
    if is_empty:
        raise Broken(f"This {reading.source} file holds no issues.")
    for waiting in (
        ImportedLink.objects.filter(workspace=job.workspace, made=False).values("kind", "issue", "target").iterator()
    ):
        staging.add_unless_there(records.LinkRecord.model_validate(waiting))
    return highest


def _write(job: Import) -> None:
    summary, pace = Summary.model_validate(job.summary), _Pace()
    target, sizes, longest = Target(job, summary.source), dict[int, int](), 0.0
    written, statistics_due = Counter[int](), dict[int, int]()  # by phase
    with acting(target.by):
        # Before any issue, so that neither a colleague's new one nor a renumbered row takes a key of the file's.
        Workspace.objects.filter(pk=job.workspace_id, last_issue_number__lt=job.highest_number).update(
            last_issue_number=job.highest_number
        )
    with closing(Staging(job.staging_file)) as staging:
        tune_for_bulk()
        while job.progress < job.total:
            phase = staging.phase_after(job.progress)
            if written[phase] >= statistics_due.get(phase, 0 if job.progress > LARGEST_BATCH else FIRST_STATISTICS):
                refresh_statistics(roughly=True)  # or queries stay planned for tables that were nearly empty
                statistics_due[phase] = max(4 * written[phase], FIRST_STATISTICS)
            batch = staging.batch(after=job.progress, most=sizes.get(phase, FIRST_BATCH))
            with acting(target.by):
                began = time.monotonic()
                require_admin(target.by, "import")
                _save(job, progress=job.progress + len(batch))
                if phase == INDEXING:
                    issues.index_issues(target, batch)
                else:
                    _WRITERS[records.KINDS[phase]](target, batch)
                    staging.settle(batch, target.take_changed())
            took = time.monotonic() - began
            longest = max(longest, took)
            written[phase] += len(batch)
            sizes[phase] = max(1, min(LARGEST_BATCH, 2 * len(batch), int(len(batch) * TRANSACTION_SECONDS / took)))
            let_others_write()
            if pace.is_due():
                checkpoint()
                events.import_changed(job)
        _save(job, state=Import.State.DONE, summary=_counted(summary, staging))
        staging.keep_only_the_account()
    log.info("Import %s is written. Its longest transaction took %d ms.", job.pk, longest * 1000)
    job.upload.unlink(missing_ok=True)
    refresh_statistics()
    events.import_changed(job)
    events.announce(job.workspace_id, "issues", "projects", "labels", "views", "members")


def _counted(summary: Summary, staging: Staging) -> dict[str, Any]:
    results = staging.results()
    counts = {name: results.get(name, 0) for name in ("created", "updated", "unchanged")}
    others = {"skipped_count": results.get("skipped", 0), "noted_count": staging.noted(), "holds": staging.holds()}
    return summary.model_copy(update=counts | others).model_dump(mode="json")
