"""Erasing transcripts that are older than a workspace keeps them. A run's state, answer, cost and times stay."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from crewroom.actions import audit, events
from crewroom.actions.writing import acting, let_others_write, require_admin, writing
from runs.models import Act, Approval, Conversation, Entry, Request, Run, RunEvent, ToolUse
from runs.retention import Retention, runs_past, team_runs_past
from runs.states import FROM_A_TEAM
from workspace.models import Audited, Workspace
from workspace.principal import Principal

SET = "see or set how long transcripts are kept"
# In one transaction:
RUNS, EVENTS, VALUES = 20, 500, 100
SECONDS_A_PASS = 60  # the next pass goes on from there

_NO_PROMPTS = {"prompt": "", "resume_prompt": "", "earlier_prompts": [], "missed_answer": "", "step": ""}
_NO_VALUES = {"arguments": {}, "result": "", "attested": {}, "links": []}
_NO_CALL = {"kind": "tool_call", "id": "erased", "title": "a call that has been erased"}


def set_retention(*, by: Principal, retention: Retention) -> None:
    with acting(by):
        require_admin(by, SET)
        workspace = Workspace.objects.filter(pk=by.workspace_id)
        before, days = workspace.values_list("transcript_days", flat=True).get(), retention.transcript_days
        if days != before:
            workspace.update(transcript_days=days)
            audit.record(by, Audited.RETENTION_CHANGED, days=days or "for ever", before=before or "for ever")
            events.announce(by.workspace_id, "retention")


def erase_old_transcripts() -> None:
    """Workspaces take turns, so that one with years of runs holds up no other."""
    deadline = time.monotonic() + SECONDS_A_PASS
    unfinished = list(Workspace.objects.exclude(transcript_days=None).values_list("pk", flat=True))
    erased = dict.fromkeys(unfinished, 0)
    try:
        while unfinished and time.monotonic() < deadline:
            workspace_id = unfinished.pop(0)
            if (runs := _erase_some(workspace_id)) is not None:
                erased[workspace_id] += runs
                unfinished.append(workspace_id)
                let_others_write()
    finally:
        for workspace_id in filter(erased.get, erased):
            with writing(workspace_id):
                audit.record_of_server(workspace_id, Audited.TRANSCRIPTS_ERASED, runs=erased[workspace_id])
                events.announce(workspace_id, "retention")


def _erase_some(workspace_id: UUID) -> int | None:
    """Returns how many runs it finished with, or None if nothing was due. An admin may have changed their mind."""
    with writing(workspace_id):
        if days := Workspace.objects.values_list("transcript_days", flat=True).get(pk=workspace_id):
            cutoff = timezone.now() - timedelta(days=days)
            if due := list(runs_past(workspace_id, cutoff).order_by("finished_at").values_list("pk", flat=True)[:RUNS]):
                return _erase_runs(due)
            if _erase_a_journal(workspace_id, cutoff):
                return 0
    return None


def _erase_runs(ids: list[UUID]) -> int:
    """They are marked first, so that no page shows half a transcript without saying why."""
    runs = Run.objects.filter(pk__in=ids)
    list(runs.select_for_update(no_key=True).values_list("pk"))  # a late report locks only its run
    runs.update(erased_at=timezone.now(), **_NO_PROMPTS)
    Conversation.objects.filter(run__in=ids).delete()  # a follow-up then begins from its issue or chat
    # What members of a team passed each other is in their requests too.
    runs.filter(trigger__in=FROM_A_TEAM).update(input=None)
    Request.objects.filter(run__in=ids, kind__in=FROM_A_TEAM).update(note="")
    # A push may still be allowed after its run has ended, and holds only what is to be published.
    calls = Approval.objects.filter(run__in=ids).exclude(kind=Approval.Kind.PUSH).exclude(call=_NO_CALL)
    uses = ToolUse.objects.filter(run__in=ids).exclude(**_NO_VALUES)
    is_done = (
        _was_the_last(RunEvent.objects.filter(run__in=ids), EVENTS, lambda rows: rows.delete())
        and _was_the_last(uses, VALUES, lambda rows: rows.update(**_NO_VALUES))
        and _was_the_last(calls, VALUES, lambda rows: rows.update(call=_NO_CALL))
    )
    return runs.update(has_transcript=False) if is_done else 0


def _erase_a_journal(workspace_id: UUID, cutoff: datetime) -> bool:
    team_run = team_runs_past(workspace_id, cutoff).order_by("ended_at").only("pk").first()
    if team_run is None:
        return False
    is_done = all(
        _was_the_last(rows.filter(team_run=team_run, value__isnull=False), VALUES, lambda some: some.update(value=None))
        for rows in (Entry.objects.order_by(), Act.objects.all())
    )
    team_run.erased_at, team_run.has_transcript = timezone.now(), not is_done
    team_run.save(update_fields=["erased_at", "has_transcript"])
    return True


def _was_the_last(rows: QuerySet, most: int, erase: Callable[[QuerySet], object]) -> bool:
    """Erases up to so many of the rows."""
    if ids := list(rows.values_list("pk", flat=True)[:most]):
        erase(rows.model.objects.filter(pk__in=ids))
    return len(ids) < most
