"""Whether a computer can take work, judged from its connection. Pure."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import models

LATE_AFTER = timedelta(seconds=12)  # two missed heartbeats
SILENT_AFTER = timedelta(seconds=25)  # with the sweeper's period, it shows within 30 s
FLAPPING_CONNECTIONS = 4
FLAPPING_WINDOW = timedelta(minutes=2)


class Availability(models.TextChoices):
    ONLINE = "online"
    UNSTABLE = "unstable"
    OFFLINE = "offline"


def judge(*, connected: bool, heard_at: datetime | None, connected_at: Sequence[float], now: datetime) -> Availability:
    if not connected or heard_at is None or now - heard_at > SILENT_AFTER:
        return Availability.OFFLINE
    recent = [moment for moment in connected_at if moment > (now - FLAPPING_WINDOW).timestamp()]
    if now - heard_at > LATE_AFTER or len(recent) >= FLAPPING_CONNECTIONS:
        return Availability.UNSTABLE
    return Availability.ONLINE
