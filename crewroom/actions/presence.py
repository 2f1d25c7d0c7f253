"""Telling an outage of the whole installation from the loss of one process, or of one daemon."""

from django.db import transaction
from django.utils import timezone

from crewroom.actions.assignments import LEASE
from crewroom.actions.leases import extend_leases_after_outage
from crewroom.actions.teams.clock import restart_clocks
from workspace.models import Presence

OUTAGE = LEASE / 3
NOTE_SECONDS = OUTAGE.total_seconds() / 5


def note_presence(role: str) -> None:
    """The first of its role to be back after an outage gives runs the time that they lost to it."""
    now = timezone.now()
    if Presence.objects.filter(role=role, heard_at__gt=now - OUTAGE).update(heard_at=now):
        return
    with transaction.atomic():
        noted = [Presence(role=role, heard_at=now)]
        Presence.objects.bulk_create(noted, update_conflicts=True, unique_fields=["role"], update_fields=["heard_at"])
        if role == "web":
            extend_leases_after_outage()
        restart_clocks()


def is_outage() -> bool:
    """Whether some role has been away, and not yet made up for it. Silence is then no sign that a run is lost."""
    return Presence.objects.filter(heard_at__lte=timezone.now() - OUTAGE).exists()
