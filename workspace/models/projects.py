from typing import Self

from django.db import models

from workspace.models.base import Record
from workspace.models.named import NamedQuerySet, NamedRecord
from workspace.models.people import Actor
from workspace.principal import Principal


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


class RepositoryQuerySet(models.QuerySet["Repository"]):
    def current(self) -> Self:
        return self.filter(removed_at=None).order_by("created_at")

    def visible_to(self, principal: Principal) -> Self:
        return self.current().filter(project__workspace=principal.workspace_id)


class Repository(Record):
    """The row outlives its removal, so that its branches can still be read."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="repositories")
    name = models.CharField(max_length=60)
    address = models.CharField(max_length=1000)  # a URL, or a path on the daemon's computer
    default_branch = models.CharField(max_length=200, blank=True)  # blank for the repository's own
    setup_command = models.TextField(blank=True)
    removed_at = models.DateTimeField(null=True)

    objects = RepositoryQuerySet.as_manager()
