"""Deliveries and events wait their turn, so that a burst of them can't run away with the bill."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from crewroom.actions.automations.pauses import announce, count_outcome
from crewroom.actions.automations.starting import try_to_start
from crewroom.actions.writing import let_others_write, writing
from runs.models import Automation, Firing
from runs.models.automations import AT_WORK, HAS_ENDED, Cause, FiringState
from runs.states import RunStatus

MAX_AT_ONCE = 3
MAX_PENDING = 500


@contextmanager
def locked(automation: Automation) -> Iterator[Automation | None]:
    """As it is now, or None if it has been deleted."""
    with writing(automation.workspace_id):
        yield Automation.objects.filter(pk=automation.pk).first()


def pending(automation: Automation) -> QuerySet[Firing]:
    return automation.firings.filter(state=FiringState.PENDING).order_by("created_at")


def at_work(automation: Automation) -> QuerySet[Firing]:
    """A result that is held for review holds nothing up, unless a team is waiting for it."""
    return automation.firings.filter(AT_WORK, state=FiringState.STARTED)


def skip(automation: Automation, cause: Cause, summary: str, reason: str) -> None:
    last = automation.firings.order_by("-created_at").values("pk")[:1]
    if not Firing.objects.filter(pk__in=last, state=FiringState.SKIPPED, reason=reason).update(times=F("times") + 1):
        automation.firings.create(cause=cause, summary=summary, state=FiringState.SKIPPED, reason=reason)
    announce(automation)


def why_they_wait(automation: Automation) -> str:
    if automation.paused:
        return "They start when it is resumed."
    if at_work(automation).count() >= MAX_AT_ONCE:
        return f"It has {MAX_AT_ONCE} runs at a time."
    if automation.firings.filter(started_at__gt=timezone.now() - timedelta(hours=1), person=None).count() >= (
        automation.max_runs_per_hour
    ):
        return f"It starts at most {automation.max_runs_per_hour} an hour."
    return ""


def advance(automation: Automation) -> None:
    """Counts the runs that have ended, and starts what may start. It takes no lock when there is nothing to do."""
    current: Automation | None = automation
    while current and (_ended(current).exists() or _next_to_start(current)):
        with locked(automation) as current:
            if current:
                count_ended(current)
                if firing := _next_to_start(current):
                    try_to_start(current, firing)
        let_others_write()


def count_ended(automation: Automation) -> None:
    ended = (
        _ended(automation)
        .select_related("run", "team_run")
        .only("person", "automation", "run__status", "team_run__outcome")
    )
    for firing in ended.order_by(Coalesce("team_run__ended_at", "run__finished_at")):
        firing.state = FiringState.ENDED
        firing.save(update_fields=["state"])
        if firing.outcome != RunStatus.CANCELLED:
            count_outcome(automation, firing, failed=firing.outcome != RunStatus.SUCCEEDED)
        announce(automation)


def _ended(automation: Automation) -> QuerySet[Firing]:
    return automation.firings.filter(HAS_ENDED, state=FiringState.STARTED)


def _next_to_start(automation: Automation) -> Firing | None:
    firing = pending(automation).defer("body").first()
    return firing if firing and not why_they_wait(automation) else None
