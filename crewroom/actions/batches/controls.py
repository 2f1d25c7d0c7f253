"""What people do to a batch that has started."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, Q
from django.utils import timezone

from agents.models import Agent
from crewroom.actions.batches.advancing import in_step
from crewroom.actions.batches.news import announce, announce_campaign, wake
from crewroom.actions.batches.settling import settle, withdraw_queued
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.start import raise_if_refused
from crewroom.actions.writing import acting, require_person
from runs.batch_forms import Limits, Retry
from runs.models import Batch, Campaign, Run
from runs.models.batches import FAILURES, UNSETTLED, BatchState, RowState
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.principal import Principal
from workspace.text import euros


def is_own(by: Principal, work: Batch | Campaign) -> bool:
    """Its runs are made for its person, so no one else may have it do more."""
    return by.is_person and work.person_id == by.member.pk


def may_stop(by: Principal, work: Batch | Campaign) -> bool:
    return is_own(by, work) or Agent.objects.changeable_by(by).filter(pk=work.agent_id).exists()


def require_own(by: Principal, work: Batch | Campaign) -> None:
    if not is_own(by, work):
        raise Forbidden(f"Its runs are made for {work.person.actor.name}, who alone can do that.")
    raise_if_refused(refusal_to_run(work.agent, by.member))


def require_right_to_stop(by: Principal, work: Batch | Campaign) -> None:
    if not may_stop(by, work):
        raise Forbidden(f"Only {work.person.actor.name}, or someone who may edit {work.agent.name}, can stop this.")


def pause_batch(*, by: Principal, batch: Batch) -> None:
    """Rows that have started go on to their end."""
    with _changing(by, batch) as batch:
        require_right_to_stop(by, batch)
        _require(batch, "paused", BatchState.RUNNING, BatchState.PAUSED)
        _pause(batch, f"Paused by {by.actor.name}.")


def resume_batch(*, by: Principal, batch: Batch, limits: Limits) -> None:
    with _changing(by, batch) as batch:
        require_own(by, batch)
        _require(batch, "resumed", BatchState.RUNNING, BatchState.PAUSED)
        _set_limits(batch, limits)
        if batch.state == BatchState.PAUSED:
            _go_on(batch)


def limit_batch(*, by: Principal, batch: Batch, limits: Limits) -> None:
    with _changing(by, batch) as batch:
        require_own(by, batch)
        _set_limits(batch, limits)


def cancel_batch(*, by: Principal, batch: Batch) -> None:
    with _changing(by, batch) as batch:
        require_right_to_stop(by, batch)
        _require(batch, "cancelled", BatchState.RUNNING, BatchState.PAUSED, BatchState.CANCELLED)
        cancel(batch, f"Cancelled by {by.actor.name}.")


def cancel(batch: Batch, reason: str) -> None:
    withdraw_queued(batch)
    cancel_runs(Run.objects.filter(pk__in=batch.rows.filter(UNSETTLED).values("run")), reason)
    settle(batch)
    if batch.state != BatchState.CANCELLED:
        batch.state, batch.reason, batch.finished_at = BatchState.CANCELLED, reason, timezone.now()


def retry_rows(*, by: Principal, batch: Batch, retry: Retry) -> None:
    with _changing(by, batch) as batch:
        require_own(by, batch)
        _require(batch, "retried", BatchState.RUNNING, BatchState.PAUSED, BatchState.DONE)
        if batch.campaign and batch.campaign.ticks.filter(tick__gt=batch.tick).exists():
            raise Conflict("A later tick has taken on these targets.")
        states = [*FAILURES, *[RowState.INTERRUPTED] * retry.interrupted]
        if not batch.count(*states):
            others = " Rows that were interrupted are repeated only if you say so." * bool(batch.count("interrupted"))
            raise Conflict(f"No row has failed.{others}")
        if retry.interrupted:  # so that none comes back to life beside its repeat
            cancel_runs(Run.objects.filter(pk__in=batch.rows.filter(state=RowState.INTERRUPTED).values("run")), "")
        for state in states:
            again = {"state": RowState.PENDING, "reason": "", "run": None, "earlier_eur": F("spent_eur")}
            batch.recount(batch.rows.filter(state=state).update(**again), was=state, now=RowState.PENDING)
        _go_on(batch)


def halt_bulk_work(whose: Q, reason: str) -> None:
    """Of a person who leaves, or an agent that is archived. Inside that act's transaction."""
    for campaign in Campaign.objects.filter(whose).exclude(next_tick_at=None):
        campaign.next_tick_at, campaign.reason = None, reason
        campaign.save()
        announce_campaign(campaign)
    for batch_id in list(Batch.objects.filter(whose, state=BatchState.RUNNING).values_list("pk", flat=True)):
        with in_step(batch_id) as (batch, _):
            _pause(batch, reason)


@contextmanager
def _changing(by: Principal, batch: Batch) -> Iterator[Batch]:
    require_person(by, "change a batch")
    with acting(by), in_step(batch.pk) as (batch, _):
        yield batch
        announce(batch)
        wake(batch.pk)


def _require(batch: Batch, verb: str, *states: BatchState) -> None:
    if batch.state not in states:
        now = "a draft" if batch.state == BatchState.DRAFT else batch.get_state_display().lower()
        raise Conflict(f"This batch can't be {verb}: it is {now}.")


def _pause(batch: Batch, reason: str) -> None:
    withdraw_queued(batch)
    if batch.state == BatchState.RUNNING:
        batch.state, batch.reason = BatchState.PAUSED, reason


def _go_on(batch: Batch) -> None:
    if batch.state != BatchState.RUNNING:
        batch.version, batch.resumed_at, batch.ended_since = batch.agent.accepted_version, timezone.now(), 0
    batch.state, batch.reason, batch.finished_at, batch.failures_in_a_row = BatchState.RUNNING, "", None, 0


def _set_limits(batch: Batch, limits: Limits) -> None:
    if not (given := limits.model_dump(exclude_unset=True)):
        return
    _require(batch, "given new limits", BatchState.RUNNING, BatchState.PAUSED, BatchState.DONE)
    if batch.campaign:
        raise Conflict("A tick has its campaign's budget. Change it there.")
    for name, amount in given.items():
        setattr(batch, name, amount)
    if fault := cap_fault(batch):
        raise Invalid.at("cap_eur", fault)


def cap_fault(batch: Batch, *, spent_before: float = 0) -> str:
    """Queued rows are made again under the new limits. Those that have started keep what they were given."""
    withdraw_queued(batch)
    settle(batch)
    if batch.cap_eur is not None and batch.cap_eur < (bound := batch.spent_eur + batch.reserved_eur) - 1e-9:
        return f"{euros(spent_before + bound)} is already spent, or set aside for rows that have started. Give more."
    return ""
