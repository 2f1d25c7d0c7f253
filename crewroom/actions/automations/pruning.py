"""An automation can fire every minute for years, so its history is cut. Its runs and issues stay."""

import time
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from crewroom.actions.writing import let_others_write, writing
from runs.models import Automation, Firing, TakenDelivery, TrackerEvent
from runs.models.automations import FiringState

FIRING_LIFE = timedelta(days=90)
ALWAYS_KEPT = 100  # of each automation, so that one that fires rarely still has a history
EVENT_LIFE = timedelta(days=7)  # one is deleted as soon as it is dealt with, so these have failed every time
AT_ONCE = 100
SECONDS_A_PASS = 30
_OVER = (FiringState.ENDED, FiringState.SKIPPED, FiringState.REFUSED)


def prune_automations() -> None:
    deadline, now = time.monotonic() + SECONDS_A_PASS, timezone.now()
    stuck = TrackerEvent.objects.filter(created_at__lt=now - EVENT_LIFE)
    while time.monotonic() < deadline and (ids := list(stuck.values_list("pk", flat=True)[:AT_ONCE])):
        TrackerEvent.objects.filter(pk__in=ids).delete()
        let_others_write()
    for automation in list(Automation.objects.filter(created_at__lt=now - FIRING_LIFE).only("workspace")):
        newest = automation.firings.order_by("-created_at").values_list("created_at", flat=True)
        for last_kept in newest[ALWAYS_KEPT - 1 : ALWAYS_KEPT]:
            old = automation.firings.filter(state__in=_OVER, created_at__lt=min(last_kept, now - FIRING_LIFE))
            while time.monotonic() < deadline and old.exists():
                _prune_some(automation, old)
                let_others_write()


def _prune_some(automation: Automation, old: QuerySet[Firing]) -> None:
    with writing(automation.workspace_id):
        deliveries = dict(old.values_list("pk", "delivery")[:AT_ONCE])
        TakenDelivery.objects.bulk_create(
            TakenDelivery(pk=pk, automation=automation, delivery=digest) for pk, digest in deliveries.items() if digest
        )
        Firing.objects.filter(pk__in=list(deliveries)).delete()
