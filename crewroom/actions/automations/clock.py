"""What the sweeper does for automations. It goes by rows alone, so any number of sweepers may do it at once."""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from crewroom.actions.automations import queue
from crewroom.actions.automations.reactions import react_to
from crewroom.actions.automations.starting import try_to_start
from crewroom.actions.writing import let_others_write
from runs.models import Automation, Firing, TrackerEvent
from runs.models.automations import HAS_ENDED, Cause, FiringState
from runs.reasons import in_utc
from runs.schedules import next_time
from workspace.precompiled import precompiled

log = logging.getLogger(__name__)

EVENTS_A_SWEEP = 200


def sweep_automations() -> None:
    _each(_tick, _due_by(timezone.now()))
    _each(react_to, _oldest_events(most=EVENTS_A_SWEEP))
    _each(queue.advance, _with_open_firings())


@precompiled
def _due_by(now: datetime) -> QuerySet[Automation]:
    return Automation.objects.filter(next_run_at__lte=now).order_by("next_run_at")


@precompiled
def _oldest_events(*, most: int) -> QuerySet[TrackerEvent]:
    return TrackerEvent.objects.order_by("pk")[:most]


@precompiled
def _with_open_firings() -> QuerySet[Automation]:
    has_ended = Q(HAS_ENDED, state=FiringState.STARTED)
    open_firings = Firing.objects.filter(has_ended | Q(state=FiringState.PENDING, automation__paused=False))
    return Automation.objects.filter(pk__in=open_firings.values("automation"))


def follow_run(run_id: str) -> None:
    _each(queue.advance, Automation.objects.filter(firings__run=UUID(run_id)))


def _each[M: Model](attend_to: Callable[[M], None], rows: Iterable[M]) -> None:
    for row in list(rows):
        try:
            attend_to(row)
        except Exception:  # it is tried again at the next sweep, and must not hold up the others
            log.exception("%s %s failed", type(row).__name__, row.pk)
        let_others_write()


def _tick(due: Automation) -> None:
    with queue.locked(due) as automation:
        if automation is None:
            return
        queue.count_ended(automation)  # which may pause it
        now, tick = timezone.now(), automation.next_run_at
        if not (tick and tick <= now and automation.cron):
            return
        automation.next_run_at = next_time(automation.cron, automation.timezone, after=now)
        automation.save(update_fields=["next_run_at"])
        has_missed = next_time(automation.cron, automation.timezone, after=tick) <= now
        summary = f"One catch-up for the ticks missed since {in_utc(tick)}" if has_missed else "On schedule"
        if queue.at_work(automation).exists():
            queue.skip(automation, Cause.SCHEDULE, summary, "The run before it had not finished.")
        else:
            try_to_start(automation, automation.firings.create(cause=Cause.SCHEDULE, summary=summary))
