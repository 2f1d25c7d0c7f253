"""Agents, what they are given, and the work that is set for them."""

from base64 import b64decode
from uuid import UUID

from pydantic import BaseModel, Field, model_validator

from agents.config import AgentConfig
from agents.materials import MAX_FILE_BYTES, SkillName, digest_of
from crewroom.integrations.records.base import Count, Moment, Record
from runs.automation_settings import Settings
from runs.bench.cases import Cases
from workspace.inputs import LabelName, Name


class ContentRecord(Record):
    """Of a skill or a context file. Skills and versions name it by its digest."""

    section = "contents"
    digest: str
    content: list[str]  # pieces, each in base64

    @property
    def identity(self) -> str:
        return self.digest

    def as_bytes(self) -> bytes:
        return b"".join(b64decode(piece, validate=True) for piece in self.content)

    @model_validator(mode="after")
    def check_digest(self) -> "ContentRecord":
        content = self.as_bytes()
        if len(content) > MAX_FILE_BYTES or digest_of(content) != self.digest:
            raise ValueError("Its content is too large, or doesn't match its digest.")
        return self


class SkillRecord(Record):
    section = "skills"
    name: SkillName
    digest: str = Field(max_length=64)
    author: UUID
    source: str = Field("", pattern=r"^(https://.*)?$", max_length=2000)
    created_at: Moment
    updated_at: Moment

    @property
    def identity(self) -> str:
        return self.name


class VersionRecord(BaseModel):
    author: UUID
    created_at: Moment
    changed: list[str]
    config: AgentConfig


class AgentRecord(Record):
    section = "agents"
    id: UUID
    name: Name
    owner: UUID
    is_built_in: bool = False
    created_at: Moment
    archived_at: Moment | None = None
    versions: list[VersionRecord] = Field(min_length=1)  # the first is number 1
    accepted: Count

    @model_validator(mode="after")
    def check_accepted(self) -> "AgentRecord":
        if not 1 <= self.accepted <= len(self.versions):
            raise ValueError("The accepted version is not among its versions.")
        return self


class CaseSetRecord(Record):
    section = "sets"
    id: UUID
    agent: UUID
    author: UUID
    name: Name
    cases: Cases
    files: list[UUID] = Field(default_factory=list)
    created_at: Moment
    updated_at: Moment


class AutomationRecord(Record, Settings):
    """Without its secret and history. Projects go by name."""

    section = "automations"
    id: UUID
    creator: UUID
    project: LabelName | None  # type: ignore[assignment]
    filter_project: LabelName | None  # type: ignore[assignment]
    created_at: Moment
