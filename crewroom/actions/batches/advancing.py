"""Moving a batch on. It works from rows alone, so a wake-up may be lost or doubled."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.config import AgentConfig
from crewroom import celery
from crewroom.actions import events
from crewroom.actions.batches import news
from crewroom.actions.batches.loading import load
from crewroom.actions.batches.settling import Standing, cap_is_reached, note_failure, settle, withdraw_queued
from crewroom.actions.direct import request_direct_run
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.writing import writing
from runs.batch_forms import FREE_TEXT
from runs.models import Batch, BatchRow
from runs.models.batches import BEHIND_ITS_RUN, MAX_HELD, BatchState, RowState
from runs.states import TriggerKind
from workspace.errors import Invalid, TooLarge
from workspace.precompiled import precompiled
from workspace.principal import Principal
from workspace.text import counted

SPARE = 6  # runs queued beyond the agent's slots, so that none stands idle until the next refill
AT_A_TIME = 8  # runs made in one transaction
# Settings that make no difference to a row's result.
_BESIDE_THE_WORK = {
    *("name", "slug", "avatar", "description", "chat_starters", "examples", "access", "allowed_members"),
    *("max_concurrent_runs", "max_cost_eur", "max_minutes", "max_tokens", "monthly_budget_eur"),
}


def follow(run_id: UUID) -> None:
    """One advance settles many rows, so most of their wake-ups find nothing to do."""
    for batch_id in _batch_behind(run_id):
        advance(batch_id)


def advance(batch_id: UUID) -> None:
    if (found := Batch.objects.filter(pk=batch_id).values_list("workspace", "state").first()) is None:
        return
    workspace_id, state = found
    if state == BatchState.LOADING:
        load(batch_id)
    with writing(workspace_id), in_step(batch_id) as (batch, standing):
        if batch.state == BatchState.RUNNING and not standing.pause:
            _refill(batch, standing)


def wake_those_behind() -> None:
    for batch_id in _behind(timezone.now()):
        news.wake(batch_id)


@precompiled
def _behind(now: datetime) -> QuerySet[Batch, Any]:
    at_work = Q(state=BatchState.RUNNING) | Q(state=BatchState.LOADING, due_at__lte=now)
    behind = BatchRow.objects.filter(BEHIND_ITS_RUN).values_list("batch", flat=True)
    return Batch.objects.filter(at_work).values_list("pk", flat=True).union(behind)


@contextmanager
def in_step(batch_id: UUID) -> Iterator[tuple[Batch, Standing]]:
    """Under the write lock: the batch as its runs have left it. What follows from any change is then done."""
    [batch] = _whole(batch_id)
    state, counts, held = batch.state, dict(batch.counts), batch.held
    standing = settle(batch)
    yield batch, standing
    if standing.pause and batch.state == BatchState.RUNNING:
        withdraw_queued(batch)
        if batch.count(RowState.PENDING):
            batch.state, batch.reason = BatchState.PAUSED, standing.pause
            news.tell(batch, news.Kind.BATCH_PAUSED, standing.pause)
    elif standing.for_people and (not held or held < MAX_HELD <= batch.held):
        full = f"With {counted(batch.held, 'row')} waiting, it starts no more." * (batch.held >= MAX_HELD)
        news.tell(batch, news.Kind.BATCH_WAITS, full)
    if batch.state in (BatchState.RUNNING, BatchState.PAUSED) and batch.done == batch.total:
        batch.state, batch.reason, batch.finished_at = BatchState.DONE, "", timezone.now()
        news.tell_of_its_end(batch)
    is_due = timezone.now() - batch.announced_at >= news.BETWEEN_ANNOUNCEMENTS
    has_news = batch.unannounced or standing.running or batch.counts != counts
    if batch.state != state or (has_news and (is_due or batch.state != BatchState.RUNNING)):
        news.announce(batch, standing.running)
        events.agent_changed(batch.agent)  # its workload
    batch.save()


@precompiled
def _batch_behind(run_id: UUID) -> QuerySet[BatchRow, UUID]:
    return BatchRow.objects.filter(BEHIND_ITS_RUN, run=run_id).values_list("batch", flat=True)


@precompiled
def _whole(batch_id: UUID) -> QuerySet[Batch]:
    return Batch.objects.with_details().select_related("workspace").filter(pk=batch_id)


def _refill(batch: Batch, standing: Standing) -> None:
    if refused := refusal_to_run(batch.agent, batch.person):
        standing.pause = refused.reason
    elif change := _change_to_agent(batch):
        standing.pause = change
    elif batch.held < MAX_HELD:
        room = batch.agent.max_concurrent_runs + SPARE - standing.in_flight
        pending = batch.rows.filter(state=RowState.PENDING).defer("cells").order_by("number")
        for row in pending[: max(0, min(room, AT_A_TIME))]:
            if standing.pause or not _is_time(batch) or not _start(batch, row, standing):
                return
        if room > AT_A_TIME and batch.count(RowState.PENDING):
            news.wake(batch.pk)


def _change_to_agent(batch: Batch) -> str:
    latest = batch.agent.accepted_version
    if batch.version_id == latest.pk:
        return ""
    since = batch.agent.versions.filter(number__gt=batch.version.number, number__lte=latest.number)
    has_new_secrets = any({"env", "mcp_servers"} & set(changed) for changed in since.values_list("changed", flat=True))
    if not has_new_secrets and _work_of(latest.config) == _work_of(batch.version.config):
        batch.version = latest
        return ""
    return (
        f"{batch.agent.name} has changed from version {batch.version.number} to {latest.number}. "
        "Resume to run the remaining rows with the new one."
    )


def _work_of(config: AgentConfig) -> dict[str, object]:
    return config.model_dump(exclude=_BESIDE_THE_WORK)


def _is_time(batch: Batch) -> bool:
    return not (batch.campaign and batch.campaign.per_hour) or batch.due_at <= timezone.now()


def _start(batch: Batch, row: BatchRow, standing: Standing) -> bool:
    """Whether to go on to the next row."""
    config = batch.agent.accepted_version.config
    limit = batch.row_limit(config)
    free = math.inf if batch.cap_eur is None else batch.cap_eur - batch.spent_eur - batch.reserved_eur
    if free < limit - 1e-9:
        # Alone, a row may have what is left, if that is as much as rows have needed.
        if not standing.in_flight and free <= batch.spent_eur / max(batch.done, 1):
            standing.pause = cap_is_reached(batch)
        if standing.in_flight or standing.pause:
            return False
        limit = free
    given = row.input if config.input_form else row.input.get(FREE_TEXT.name, row.input)
    try:
        outcome = request_direct_run(Principal.of(batch.person), batch.agent, given, TriggerKind.BATCH)
    except (Invalid, TooLarge) as problem:
        row.state, row.reason = RowState.FAILED, f"It doesn't fit {batch.agent.name}'s form. {problem.message}"
        note_failure(batch, row, standing)
    else:
        if outcome.run is None:
            standing.pause = outcome.reason
            return False
        if batch.cap_eur is not None or batch.row_limit_eur:
            outcome.run.update(cap_eur=limit)
            batch.reserved_eur += limit
        row.state, row.reason, row.run = RowState.QUEUED, "", outcome.run
        standing.in_flight += 1
        batch.unannounced.append(str(outcome.run.pk))
    row.save(update_fields=["state", "reason", "run"])
    batch.recount(1, was=RowState.PENDING, now=row.state)
    if batch.campaign and batch.campaign.per_hour:
        # It may catch up on the time between two sweeps, and no more.
        earliest = timezone.now() - timedelta(seconds=celery.SWEEP_SECONDS)
        batch.due_at = max(batch.due_at, earliest) + timedelta(hours=1) / batch.campaign.per_hour
    return True
