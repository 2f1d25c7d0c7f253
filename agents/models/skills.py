from collections.abc import Iterable
from typing import Self
from uuid import UUID

from django.db import models
from django.utils import timezone

from agents.materials import Pinned
from workspace.models import Actor, Workspace
from workspace.models.base import Record
from workspace.models.files import File
from workspace.principal import Principal


class StoredFileQuerySet(models.QuerySet["StoredFile"]):
    def among(self, workspace_id: UUID, digests: Iterable[str]) -> Self:
        return self.filter(workspace=workspace_id, digest__among=set(digests))

    def contents(self, workspace_id: UUID, digests: Iterable[str]) -> dict[str, bytes]:
        return {file.digest: file.read() for file in self.among(workspace_id, digests)}

    def content(self, workspace_id: UUID, digest: str) -> bytes:
        return self.get(workspace=workspace_id, digest=digest).read()

    def sizes(self, workspace_id: UUID, digests: Iterable[str]) -> dict[str, int]:
        return dict(self.among(workspace_id, digests).values_list("digest", "size"))


class StoredFile(File):
    """Never changed. A digest is no key to it: it is reached only through a skill or an agent that one may see."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)

    objects = StoredFileQuerySet.as_manager()

    class Meta(File.Meta):
        constraints = [models.UniqueConstraint(fields=["workspace", "digest"], name="one_file_per_digest")]


class SkillQuerySet(models.QuerySet["Skill"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(workspace=principal.workspace_id)


class Skill(Record):
    """The workspace's present content under a name. Agents pin content, so none depends on this row."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=64)
    description = models.CharField(max_length=1024)  # copied from its content, for lists
    digest = models.CharField(max_length=64)  # of its SkillIndex
    author = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    source = models.CharField(max_length=2000, blank=True)  # the git URL that it was last imported from
    updated_at = models.DateTimeField(default=timezone.now)

    objects = SkillQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_skill_per_name")]

    @property
    def pin(self) -> Pinned:
        return Pinned(name=self.name, digest=self.digest)

    def is_editable_by(self, principal: Principal) -> bool:
        return principal.is_person and (self.author_id == principal.actor.pk or principal.member.is_admin)
