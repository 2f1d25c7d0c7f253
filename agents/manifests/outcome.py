"""What applying a manifest did, or would do."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from pydantic import BaseModel, Field, JsonValue

from agents.config import AgentConfig
from agents.models import Agent, AgentVersion


@dataclass(frozen=True)
class Applied:
    agent: Agent
    before: AgentVersion | None
    changed: list[str]
    notes: list[str]


class Change(BaseModel):
    agent: str = Field(description="Its slug.")
    field: str
    before: JsonValue
    after: JsonValue


class AgentReport(BaseModel):
    id: UUID | None = Field(description="Null in a dry run that would make the agent.")
    slug: str
    version: int | None = Field(description="Its latest. A dry run leaves it as it was.")
    is_new: bool
    changes: list[Change]
    notes: list[str] = Field(description="What a person should know, or has still to do.")

    @classmethod
    def of(cls, applied: Applied, *, dry_run: bool) -> Self:
        agent, before = applied.agent, applied.before
        version = before if dry_run else agent.latest_version
        old = (before.config if before else AgentConfig(name="")).model_dump(mode="json")
        new = agent.config.model_dump(mode="json")
        return cls(
            id=version and agent.pk,
            slug=agent.slug,
            version=version and version.number,
            is_new=before is None,
            changes=[
                Change(agent=agent.slug, field=name, before=old[name], after=new[name]) for name in applied.changed
            ],
            notes=applied.notes,
        )


class Report(BaseModel):
    """`id` and `version` are the first agent's; `changes` and `notes` are those of all."""

    id: UUID | None
    version: int | None
    dry_run: bool
    changes: list[Change]
    notes: list[str]
    agents: list[AgentReport]

    @classmethod
    def of(cls, applied: list[Applied], *, dry_run: bool) -> Self:
        agents = [AgentReport.of(one, dry_run=dry_run) for one in applied]
        return cls(
            id=agents[0].id,
            version=agents[0].version,
            dry_run=dry_run,
            changes=[change for agent in agents for change in agent.changes],
            notes=[note for agent in agents for note in agent.notes],
            agents=agents,
        )
