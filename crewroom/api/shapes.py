"""What the API replies with."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel, Field, JsonValue

from agents.availability import Availability
from agents.config import AgentConfig
from agents.contract import OutputType
from agents.models import Agent, Runtime
from crewroom.shapes import MessageShape, RunShape, Shape
from runs.models import Approval, ToolUse
from runs.states import RefusalCode, Workload
from runs.triggers import Outcome, refusals_of, runs_of
from runs.workload import workloads_of
from workspace.models import Member, Role
from workspace.scopes import Scope


class Refused(BaseModel):
    code: RefusalCode
    reason: str


class Consequences(BaseModel):
    runs: list[UUID] = Field(description="The runs that it started or joined.")
    refused: list[Refused] = Field(description="Those that it didn't start, and why.")


def consequences(outcomes: list[Outcome]) -> dict[str, Any]:
    return {
        "runs": [run.pk for run in runs_of(outcomes)],
        "refused": [{"code": outcome.refusal, "reason": outcome.reason} for outcome in refusals_of(outcomes)],
    }


class MeShape(Shape):
    id: UUID
    name: str
    slug: str
    kind: str
    role: Role
    workspace: str
    scopes: list[Scope] = Field(description="What the token may do. A run's token has none: it has its own reach.")
    expires_at: datetime | None = Field(description="When the token stops working; null if it has no such date.")


class MemberShape(Shape):
    id: UUID
    name: str
    slug: str
    email: str
    role: Role

    @classmethod
    def of(cls, row: Member, **given: Any) -> Self:
        return super().of(row, id=row.pk, name=row.actor.name, slug=row.actor.slug, email=row.user.email)


class InvitationShape(Shape):
    id: UUID
    role: Role
    label: str
    expires_at: datetime
    link: str


class SentMessageShape(MessageShape, Consequences):
    pass


class ChatShape(Shape):
    id: UUID
    agent: UUID
    title: str
    created_at: datetime
    updated_at: datetime


class RuntimeShape(Shape):
    id: UUID
    name: str
    tool: str
    kind: Runtime.Kind
    availability: Availability
    state: Runtime.State
    detail: str
    confinement: str
    is_sandboxed: bool
    owner: UUID | None
    shared: bool
    is_default: bool
    model_choices: list[dict[str, str]]
    effort_choices: list[dict[str, str]]
    tier_choices: list[dict[str, str]]

    @classmethod
    def of(cls, row: Runtime, **given: Any) -> Self:
        return super().of(row, owner=row.daemon.owner_id if row.daemon else None)


class AgentShape(AgentConfig):
    id: UUID
    owner: UUID
    availability: Availability
    workload: Workload
    archived: bool
    version: int
    accepted_version: int

    @classmethod
    def each(cls, agents: Sequence[Agent]) -> list[Self]:
        workloads = workloads_of(agents)
        return [
            cls(
                **dict(agent.config),
                id=agent.pk,
                owner=agent.owner_id,
                availability=agent.availability,
                workload=workloads[agent.pk],
                archived=agent.archived,
                version=agent.latest_version.number,
                accepted_version=agent.accepted_version.number,
            )
            for agent in agents
        ]


class VersionShape(Shape):
    number: int
    author: UUID
    changed: list[str]
    config: AgentConfig
    created_at: datetime


class ResultShape(Shape):
    type: OutputType
    sources: dict[str, list[dict[str, JsonValue]]]
    held_by: list[str]
    verdict: str
    reviewer: UUID | None
    note: str


class RunDetailShape(RunShape):
    prompt: str | None = None
    output_faults: list[list[str]] | None = None
    questions: list[str] | None = None
    result: ResultShape | None = None


class EventShape(Shape):
    seq: int
    kind: str
    data: JsonValue
    created_at: datetime


class ApprovalShape(Shape):
    id: UUID
    kind: Approval.Kind
    call: JsonValue
    allowed: bool | None
    decided_by: UUID | None
    closed: bool
    created_at: datetime


class ToolUseShape(Shape):
    tool: str
    arguments: JsonValue
    outcome: ToolUse.Outcome
    rule: str
    acts: bool
    untrusted: bool
    attested: dict[str, list[str]]
    result: str
    created_at: datetime
