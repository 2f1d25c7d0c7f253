"""The metrics that all of an installation's processes add up together."""

from django.db import models


class Tally(models.Model):
    name = models.CharField(max_length=80, primary_key=True)
    series = models.JSONField(default=dict)


class OpenSockets(models.Model):
    """Of one web process, while it has any."""

    id = models.UUIDField(primary_key=True)
    by_kind = models.JSONField()
    seen_at = models.DateTimeField()
