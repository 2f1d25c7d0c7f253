from typing import Self

from django.db import models

from workspace.models.named import NamedQuerySet, NamedRecord
from workspace.models.people import Actor


class ProjectQuerySet(NamedQuerySet["Project"]):
    def active(self) -> Self:
        return self.filter(archived_at=None)


class Project(NamedRecord):
    brief = models.TextField(blank=True)  # runs on its issues receive it
    writers = models.JSONField(default=list)  # ids of all who wrote or edited the name or brief
    revision = models.PositiveIntegerField(default=1)  # of the brief, to notice two people editing it
    lead = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    triage = models.BooleanField(default=False)  # a new unassigned issue starts an agent lead
    archived_at = models.DateTimeField(null=True)

    objects = ProjectQuerySet.as_manager()
