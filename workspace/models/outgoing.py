"""Something to send to an outside service. `crewroom/actions/outgoing.py` sends it, and says how to add a kind."""

from datetime import timedelta
from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils import timezone

MAX_ERROR = 500


class OutgoingState(models.TextChoices):
    WAITING = "waiting"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"


class Outgoing(models.Model):
    """A subclass's `Meta` inherits this one's, and its name has at most 24 letters, for the indexes' names."""

    KEPT: ClassVar = timedelta(days=7)  # once it has ended

    id = models.BigAutoField(primary_key=True)  # given under the workspace's lock, so in the order of commits
    workspace = models.ForeignKey("workspace.Workspace", models.CASCADE, related_name="+")
    receiver = models.CharField(max_length=200)
    order_key = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=10, choices=OutgoingState, default=OutgoingState.WAITING)
    attempts = models.PositiveIntegerField(default=0)  # begun, so it also numbers the lease
    due_at = models.DateTimeField(null=True, default=timezone.now)  # of the next attempt; none once it has ended
    held_until = models.DateTimeField(null=True)  # its receiver gets nothing else: a lease, or a pause it asked for
    last_error = models.CharField(max_length=MAX_ERROR, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["receiver", "id"], condition=Q(due_at__isnull=False), name="%(class)s_line"),
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="%(class)s_due"),
            models.Index(fields=["held_until"], condition=Q(held_until__isnull=False), name="%(class)s_held"),
            models.Index(fields=["ended_at"], condition=Q(ended_at__isnull=False), name="%(class)s_end"),
        ]
