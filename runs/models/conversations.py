from django.db import models

from runs.models.runs import Run


class Conversation(models.Model):
    """A model-API run's messages so far."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
