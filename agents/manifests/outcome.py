"""What applying a manifest did, or would do."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from pydantic import BaseModel, Field, JsonValue

from agents.config import AgentConfig
from agents.models import Agent, AgentVersion, Team


@dataclass(frozen=True)
class Applied:
    agent: Agent
    before: AgentVersion | None
    changed: list[str]
    notes: list[str]


class TeamChange(BaseModel):
    team: str = Field(description="Its slug.")
    field: str = Field(description="Such as leader, or messages.refund_request.")
    before: JsonValue
    after: JsonValue


@dataclass(frozen=True)
class AppliedTeam:
    team: Team
    is_new: bool
    changes: list[TeamChange]
    notes: list[str]


@dataclass(frozen=True)
class Outcome:
    agents: list[Applied]
    teams: list[AppliedTeam]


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


class TeamReport(BaseModel):
    id: UUID | None = Field(description="Null in a dry run that would make the team.")
    slug: str
    is_new: bool
    changes: list[TeamChange]
    notes: list[str]

    @classmethod
    def of(cls, applied: AppliedTeam, *, dry_run: bool) -> Self:
        team, is_new = applied.team, applied.is_new
        id = None if dry_run and is_new else team.pk
        return cls(id=id, slug=team.slug, is_new=is_new, changes=applied.changes, notes=applied.notes)


class Report(BaseModel):
    """`id` is the first team's, or without one the first agent's, as is `version`. `changes` and `notes` are of all."""

    id: UUID | None
    version: int | None
    dry_run: bool
    changes: list[Change | TeamChange]
    notes: list[str]
    agents: list[AgentReport]
    teams: list[TeamReport]

    @classmethod
    def of(cls, outcome: Outcome, *, dry_run: bool) -> Self:
        agents = [AgentReport.of(one, dry_run=dry_run) for one in outcome.agents]
        teams = [TeamReport.of(one, dry_run=dry_run) for one in outcome.teams]
        parts: list[AgentReport | TeamReport] = [*agents, *teams]
        return cls(
            id=teams[0].id if teams else agents[0].id,
            version=None if teams else agents[0].version,
            dry_run=dry_run,
            changes=[change for part in parts for change in part.changes],
            notes=[note for part in parts for note in part.notes],
            agents=agents,
            teams=teams,
        )
