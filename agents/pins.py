"""From a version's pins back to their content."""

import json
from collections.abc import Sequence
from typing import Self
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel, model_validator

from agents.materials import FrontMatter, NewContextFile, NewSkill, Pinned, SkillFile, SkillPath, check_paths
from agents.models import AgentVersion, Skill, StoredFile
from agents.skill_md import SKILL_MD, write_skill_md


class IndexedFile(BaseModel):
    path: SkillPath
    digest: str
    size: int


class SkillIndex(FrontMatter):
    """What a skill's pin is the digest of. Its text and files are stored apart, so an edit stores only what is new."""

    text: str  # a digest
    files: list[IndexedFile]

    @model_validator(mode="after")
    def check_files(self) -> Self:
        check_paths([file.path for file in self.files])
        return self

    @property
    def digests(self) -> set[str]:
        return {self.text, *(file.digest for file in self.files)}

    @property
    def front_matter(self) -> dict[str, str | dict[str, str]]:
        return {name: getattr(self, name) for name in FrontMatter.model_fields}

    def as_bytes(self) -> bytes:
        return json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True).encode()


def indexes_of(workspace_id: UUID, pins: Sequence[Pinned]) -> list[SkillIndex]:
    stored = StoredFile.objects.contents(workspace_id, (pin.digest for pin in pins)) if pins else {}
    return [SkillIndex.model_validate_json(stored[pin.digest]) for pin in pins]


def digests_behind(workspace_id: UUID, versions: QuerySet[AgentVersion]) -> set[str]:
    """Of all that these versions, and the workspace's skills, are made of."""
    skills, digests = {skill.pin for skill in Skill.objects.filter(workspace=workspace_id)}, set[str]()
    for config in versions.values_list("stored_config", flat=True).iterator(200):
        skills.update(map(Pinned.model_validate, config.get("skills", ())))
        digests.update(file["digest"] for file in config.get("context_files", ()))
    indexes = indexes_of(workspace_id, list(skills))
    return digests.union((pin.digest for pin in skills), *(index.digests for index in indexes))


def text_of(workspace_id: UUID, index: SkillIndex) -> str:
    return StoredFile.objects.content(workspace_id, index.text).decode()


def skill_md_of(workspace_id: UUID, index: SkillIndex) -> str:
    return write_skill_md(index.front_matter, text_of(workspace_id, index))


def folder_of(workspace_id: UUID, index: SkillIndex) -> dict[str, bytes]:
    stored = StoredFile.objects.contents(workspace_id, (file.digest for file in index.files))
    return {SKILL_MD: skill_md_of(workspace_id, index).encode()} | {
        file.path: stored[file.digest] for file in index.files
    }


def skills_of(workspace_id: UUID, pins: Sequence[Pinned]) -> list[NewSkill]:
    """Given back to the agent, they change nothing."""
    skills = []
    for index in indexes_of(workspace_id, pins):
        stored = StoredFile.objects.contents(workspace_id, index.digests)
        files = [SkillFile.holding(stored[file.digest], path=file.path) for file in index.files]
        fields = {**index.front_matter, "content_md": stored[index.text].decode(), "files": files}
        skills.append(NewSkill.model_validate(fields))
    return skills


def context_files_of(workspace_id: UUID, pins: Sequence[Pinned]) -> list[NewContextFile]:
    """Given back to the agent, they change nothing."""
    stored = StoredFile.objects.contents(workspace_id, (pin.digest for pin in pins)) if pins else {}
    return [NewContextFile.holding(stored[pin.digest], name=pin.name) for pin in pins]
