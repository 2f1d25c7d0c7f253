"""The worker's side: checking a file, and writing it."""

import logging
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Any

from django.utils import timezone

from crewroom.actions import events, webhook_news
from crewroom.actions.files import discard
from crewroom.actions.imports import (
    agents,
    automations,
    branches,
    case_sets,
    comments,
    issues,
    kept,
    links,
    people,
    runs,
    skills,
    team_runs,
    teams,
    views,
)
from crewroom.actions.imports.lifecycle import give_up
from crewroom.actions.imports.target import Target
from crewroom.actions.imports.times import zone_for
from crewroom.actions.writing import acting, let_others_write, require_admin, writing
from crewroom.integrations import records, workspace_file
from crewroom.integrations.formats import rows_in
from crewroom.integrations.reading import Broken, Reading, UnclearDates
from crewroom.integrations.staging import INDEXING, Staged, Staging
from crewroom.integrations.summary import StatusCount, Summary
from workspace.bulk import checkpoint, refresh_statistics, tuned_for_bulk
from workspace.errors import Problem
from workspace.models import Import, ImportedLink, Workspace
from workspace.search.index import file_pending_words
from workspace.storage import scratch
from workspace.storage.interface import StoreDown

log = logging.getLogger(__name__)

TRANSACTION_SECONDS = 0.06  # aimed at, before the commit; a busy machine can double it
FIRST_BATCH, LARGEST_BATCH = 20, 1000
JUDGED_TOGETHER = 200
FIRST_STATISTICS = 300  # rows
PROGRESS_SECONDS = 0.8

_WRITERS: dict[type[records.Record], Any] = {
    records.PersonRecord: people.write_people,
    records.ContentRecord: skills.write_contents,
    records.SkillRecord: skills.write_skills,
    records.AgentRecord: agents.write_agents,
    records.TeamRecord: teams.write_teams,
    records.LabelRecord: issues.write_labels,
    records.ProjectRecord: issues.write_projects,
    records.IssueRecord: issues.write_issues,
    records.LinkRecord: links.write_links,
    records.CommentRecord: comments.write_comments,
    records.HistoryRecord: comments.write_history,
    records.AttachmentRecord: comments.write_attachments,
    records.CaseSetRecord: case_sets.write_case_sets,
    records.ViewRecord: views.write_views,
    records.AutomationRecord: automations.write_automations,
    records.ChatRecord: runs.write_chats,
    records.MessageRecord: runs.write_messages,
    records.RunRecord: runs.write_runs,
    records.EventRecord: runs.write_events,
    records.TeamRunRecord: team_runs.write_team_runs,
    records.EntryRecord: team_runs.write_journals,
    records.RevisionRecord: branches.write_revisions,
}
# The first halves of some writers, which say what would change.
_JUDGES: dict[type[records.Record], Any] = {
    records.PersonRecord: people.judge_people,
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
    except (Replaced, StoreDown):
        pass  # after its silence, it is taken up again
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

    with kept.whole_upload(job, lambda: on_progress(0)) as upload, scratch() as path, closing(Staging(path)) as staging:
        _save(job)
        reading = Reading(upload, partial(zone_for, job), job.date_order, job.created_at, on_progress)
        target, highest = _stage(reading, staging, job)
        total = staging.make_plan()
        # Only an issue that is otherwise unchanged can be changed by a link or a comment.
        for kind in _JUDGES if "unchanged" in staging.results() else [records.PersonRecord]:
            steps = staging.steps_of(kind)
            while steps:
                batch = staging.batch(after=steps.start, most=JUDGED_TOGETHER)
                _JUDGES[kind](target, batch)
                staging.settle(batch, target.take_changed())
                steps = steps[len(batch) :]
                on_progress(job.size)
        summary = Summary(
            source=reading.source,
            timezone=str(reading.zone),
            statuses=[
                StatusCount(theirs=theirs, ours=ours, count=count)
                for (theirs, ours), count in reading.statuses.most_common()
            ],
            used_columns=list(reading.used_columns),
            kept_columns=dict(reading.kept_columns),
            empty_columns=reading.empty_columns,
            matched_people=target.matched_people,
            unmatched_people=target.unmatched_people,
            unmatched_names=target.unmatched_names,
        )
        found = _counted(summary, staging)
        kept.keep_accounts(job, staging)
        _save(job)
        kept.keep(job, kept.Kind.RECORDS, path)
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


def _stage(reading: Reading, staging: Staging, job: Import) -> tuple[Target, int]:
    """Judges the issues as they pass. Also returns the highest number among keys with this workspace's prefix."""
    target, highest = None, 0
    added = (staging.add(row, by_age=reading.source != workspace_file.SOURCE) for row in rows_in(reading))
    its_issues = (staged for staged in added if staged and type(staged.record) is records.IssueRecord)
    for rows in batched(its_issues, JUDGED_TOGETHER):
        target, batch = target or Target(job, reading.source), list(rows)
        issues.judge_issues(target, batch)
        staging.settle(batch, target.take_changed())
        keys = (issues.wanted_key(job.workspace, staged.record).rpartition("-") for staged in batch)
        highest = max([highest, *(int(number) for prefix, _, number in keys if prefix == job.workspace.issue_prefix)])
    if staging.is_empty():
        raise Broken(f"This {reading.source} file holds no issues.")
    for waiting in (
        ImportedLink.objects.filter(workspace=job.workspace, made=False).values("kind", "issue", "target").iterator()
    ):
        staging.add_unless_there(records.LinkRecord.model_validate(waiting))
    return target or Target(job, reading.source), highest


@dataclass
class _Stride:
    """How one phase is going."""

    statistics_due: int  # at this many rows
    size: int = FIRST_BATCH
    written: int = 0

    def refresh_statistics_if_due(self) -> None:
        """Or queries stay planned for tables that were nearly empty."""
        if self.written >= self.statistics_due:
            refresh_statistics(roughly=True)
            self.statistics_due = max(4 * self.written, FIRST_STATISTICS)

    def note(self, rows: int, seconds: float) -> None:
        self.written += rows
        self.size = max(1, min(LARGEST_BATCH, 2 * rows, int(rows * TRANSACTION_SECONDS / seconds)))


def _write(job: Import) -> None:
    summary = Summary.model_validate(job.summary)
    target = Target(job, summary.source)
    with acting(target.by):
        # Before any issue, so that neither a colleague's new one nor a renumbered row takes a key of the file's.
        Workspace.objects.filter(pk=job.workspace_id, last_issue_number__lt=job.highest_number).update(
            last_issue_number=job.highest_number
        )
    with kept.staging_of(job) as staging:
        try:
            with tuned_for_bulk(), ThreadPoolExecutor(1) as reader:
                longest = _write_batches(job, target, staging, reader)
        except Problem:
            with suppress(Problem):
                kept.keep_accounts(job, staging)  # of the part that is written
            raise
        kept.keep_accounts(job, staging)
        counted = _counted(summary, staging)
        with writing(job.workspace_id):
            _save(job, state=Import.State.DONE, summary=counted)
            webhook_news.import_finished(job, counted)
            discard(job.files.filter(kind__in=(kept.Kind.PART, kept.Kind.RECORDS)))
            job.notes.all().delete()
    log.info("Import %s is written. Its longest transaction took %d ms.", job.pk, longest * 1000)
    refresh_statistics()
    events.import_changed(job)
    events.announce(
        job.workspace_id, "issues", "projects", "labels", "views", "members", "skills", "automations", "teams"
    )


def _write_batches(job: Import, target: Target, staging: Staging, reader: Executor) -> float:
    """Returns the seconds that the longest transaction took. Each batch is read while the one before is committed."""
    strides, pace, longest = dict[int, _Stride](), _Pace(), 0.0

    def read(step: int) -> tuple[int, list[Staged[Any]]]:
        phase = staging.phase_after(step)
        stride = strides.setdefault(phase, _Stride(0 if step > LARGEST_BATCH else FIRST_STATISTICS))
        batch = staging.batch(after=step, most=stride.size)
        if phase == records.KINDS.index(records.IssueRecord):
            issues.find_words(batch)
        return phase, batch

    ahead = reader.submit(read, job.progress) if job.progress < job.total else None
    while ahead:
        phase, batch = ahead.result()
        strides[phase].refresh_statistics_if_due()
        with comments.uploading(target, batch), acting(target.by):
            began = time.monotonic()
            require_admin(target.by, "import")
            _save(job, progress=job.progress + len(batch))
            if phase == INDEXING:
                issues.index_issues(target, batch)
            else:
                _WRITERS[records.KINDS[phase]](target, batch)
                staging.settle(batch, target.take_changed())
                if changes := staging.take_changes():
                    job.notes.create(changes=changes)
            strides[phase].note(len(batch), time.monotonic() - began)
            ahead = reader.submit(read, job.progress) if job.progress < job.total else None
        longest = max(longest, time.monotonic() - began)
        let_others_write()
        if pace.is_due():
            checkpoint()
            file_pending_words()  # an import outruns the sweeper, and its batch would then do this under the lock
            events.import_changed(job)
    return longest


def _counted(summary: Summary, staging: Staging) -> dict[str, Any]:
    results = staging.results()
    counts = {name: results.get(name, 0) for name in ("created", "updated", "unchanged")}
    others = {"skipped_count": results.get("skipped", 0), "noted_count": staging.noted(), "holds": staging.holds()}
    return summary.model_copy(update=counts | others).model_dump(mode="json")
