"""What may be written to a team."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from agents.config import Slug
from agents.teams.rules import MAX_MEMBERS, Role, Rules
from agents.teams.scenarios import Scenarios
from workspace.inputs import Input, Multiline, Name, OneLine, Storable


class NewSeat(Input):
    member: UUID  # an agent or a person
    role: Role = ""


class TeamChanges(Rules):
    """Only the fields that are given change. The rules name agents by slug or id."""

    name: Name = ""
    slug: Slug = ""
    avatar: Annotated[str, Field(max_length=16), OneLine, Storable] = ""
    description: Annotated[str, Field(max_length=2000), Multiline, Storable] = ""
    leader: UUID | None = None
    members: Annotated[list[NewSeat], Field(max_length=MAX_MEMBERS)] = []
    scenarios: Scenarios = []


class NewTeam(TeamChanges):
    name: Name = Field(...)
    leader: UUID = Field(...)
