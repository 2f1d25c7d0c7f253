"""What asks for a run, and what comes of asking."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from pydantic import BaseModel, JsonValue

from agents.config import AgentConfig
from agents.models import Agent, AgentVersion, Team
from runs.models import Run
from runs.states import RefusalCode, TriggerKind
from workspace.models import Actor, Attachment, Chat, ChatMessage, Comment, Issue


@dataclass(frozen=True)
class Trial:
    """A run that tries something out. It has no side effect, changes no issue, and is not held for review."""

    version: AgentVersion
    overlay: Mapping[str, JsonValue] = field(default_factory=dict)  # settings in place of the version's

    @property
    def config(self) -> AgentConfig:
        return self.version.config_with(self.overlay)


@dataclass(frozen=True)
class Trigger:
    kind: TriggerKind
    agent: Agent
    author: Actor
    issue: Issue | None = None
    chat: Chat | None = None
    comment: Comment | None = None
    message: ChatMessage | None = None
    note: str = ""
    input: JsonValue = None  # with no issue or chat
    files: Sequence[Attachment] = ()
    trial: Trial | None = None
    team: Team | None = None  # which the agent leads, and whose run this begins


class HeldTrigger(BaseModel):
    """A trigger that a chain's limit held back, as it is stored."""

    kind: TriggerKind
    agent: UUID
    author: UUID
    issue: int
    comment: UUID | None
    note: str
    team: UUID | None = None


@dataclass(frozen=True)
class Outcome:
    """With no refusal the agent runs. A preview's outcome has a `run` only where it would join a queued one."""

    agent: Agent | None = None
    team: Team | None = None
    run: Run | None = None
    joined: bool = False
    answers: bool = False  # the question of the run that it joins
    refusal: RefusalCode | None = None
    reason: str = ""

    @property
    def addressee(self) -> Actor | None:
        """A team stands for its leader, which may be hidden from the reader."""
        return self.team.actor if self.team else self.agent.actor if self.agent else None


def runs_of(outcomes: Iterable[Outcome]) -> list[Run]:
    return list(dict.fromkeys(outcome.run for outcome in outcomes if outcome.run))


def refusals_of(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.refusal]
