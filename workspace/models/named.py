from typing import Self

from django.db import models

from workspace.inputs import MAX_LABEL
from workspace.models.base import Record
from workspace.models.people import Workspace
from workspace.principal import Principal
from workspace.text import fold
from workspace.tokens import digest


def name_key(name: str) -> str:
    """The same in any letter case. A hash, since folding can make a name too long to index."""
    return digest(fold(name))


class NamedQuerySet[M: models.Model](models.QuerySet[M]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(workspace=principal.workspace_id)

    def called(self, *names: str) -> Self:
        return self.filter(name_key__in=[name_key(name) for name in names])


class NamedRecord(Record):
    """Known by a name that is unique in its workspace."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=MAX_LABEL)
    name_key = models.CharField(max_length=64)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["workspace", "name_key"], name="one_%(class)s_per_name")]

    def set_name(self, name: str) -> None:
        self.name, self.name_key = name, name_key(name)
