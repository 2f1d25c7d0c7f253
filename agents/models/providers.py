from django.db import models

from agents.models.runtimes import Runtime


class Provider(models.Model):
    """The model API behind a runtime."""

    runtime = models.OneToOneField(Runtime, models.CASCADE, primary_key=True, related_name="provider")
    sealed_secrets = models.TextField(blank=True)
