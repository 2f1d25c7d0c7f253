"""Teams, and the turns and journals of their runs."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field, JsonValue

from agents.config import Slug
from agents.contract import check_nesting
from agents.teams.rules import MAX_MEMBERS, Role, Rules
from agents.teams.scenarios import MAX_SCENARIOS
from crewroom.integrations.records.base import Count, Moment, Record
from runs.models import Entry, TeamRun, Turn
from workspace.inputs import Name, Storable


class SeatRecord(BaseModel):
    actor: UUID
    slug: str = Field(max_length=100)  # by which the rules and scenarios name it
    role: Role


class Seated(Record):
    leader: UUID
    seats: list[SeatRecord] = Field(max_length=MAX_MEMBERS)
    rules: Rules


class TeamRecord(Seated):
    section = "teams"
    id: UUID
    name: Name
    slug: Slug
    avatar: Annotated[str, Field(max_length=16), Storable] = ""
    description: Annotated[str, Field(max_length=2000), Storable] = ""
    owner: UUID
    scenarios: list[dict[str, JsonValue]] = Field(default_factory=list, max_length=MAX_SCENARIOS)
    created_at: Moment
    archived_at: Moment | None = None


class TurnRecord(BaseModel):
    """Its number is its place, from 1."""

    round: int = Field(ge=1, le=100)
    agent: UUID
    run: UUID | None
    caller: Count | None  # the number of an earlier turn
    delegation: str = Field(max_length=40)
    outcome: Turn.Outcome | Literal[""]
    calls_in_journal: Count
    created_at: Moment


class TeamRunRecord(Seated):
    """With the team as it stood then."""

    section = "team_runs"
    id: UUID
    team: UUID
    round: int = Field(ge=1, le=100)
    turns: list[TurnRecord] = Field(min_length=1)
    entry_count: Count
    outcome: TeamRun.Outcome | Literal[""]
    reason: str
    summary: UUID | None
    created_at: Moment
    ended_at: Moment | None
    erased_at: Moment | None = None


class EntryRecord(Record):
    section = "journals"
    id: UUID
    team_run: UUID
    number: Count
    round: int = Field(ge=1, le=100)
    kind: Entry.Kind
    turn: Count | None  # its number
    agent: UUID | None
    recipient: UUID | None
    name: str = Field(max_length=261)
    value: Annotated[JsonValue, BeforeValidator(check_nesting)]
    version: Count
    outcome: str = Field(max_length=13)
    detail: str
    untrusted: bool
    created_at: Moment
