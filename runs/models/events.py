import json
from typing import Any

from django.db import models
from django.utils import timezone
from pydantic import BaseModel

from runs.models.runs import Run


def as_json(event: BaseModel) -> Any:
    """By way of text, which turns NaN and infinity into null. Neither database would store them."""
    return json.loads(event.model_dump_json())


class RunEvent(models.Model):
    """One step of a transcript. `data` is an event of the daemon's protocol."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    kind = models.CharField(max_length=24)
    data = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event_per_number")]
