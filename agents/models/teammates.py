from django.db import models
from django.utils import timezone

from workspace.models import Actor


class Teammate(models.Model):
    """An agent or a team: it is named by its actor, and archived rather than deleted."""

    actor: "models.OneToOneField[Actor, Actor]"
    created_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def name(self) -> str:
        return self.actor.name

    @property
    def slug(self) -> str:
        return self.actor.slug

    @property
    def archived(self) -> bool:
        return self.archived_at is not None
