from typing import Self
from uuid import UUID

from django.urls import path
from pydantic import BaseModel, Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from agents.contract import FormField, OutputType, ReviewRule
from agents.examples import Example
from crewroom.actions.catalogue import add_ready_team, left_to_set_up
from crewroom.actions.copies import NewClone
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint, reply
from crewroom.api.teams import TeamEndpoint, TeamShape
from crewroom.integrations.agent_catalogue.catalogue import Entry, catalogue
from crewroom.integrations.agent_catalogue.ready_teams import READY_TEAMS, ReadyTeam, ready_team


class BuiltInAgent(BaseModel, defer_build=True):
    id: UUID = Field(description="What POST /v1/agents/{id}/clone takes.")
    slug: str
    name: str
    description: str
    use: str = Field(description="How to set it to work, in Markdown.")
    needs: list[str]
    input_form: list[FormField]
    examples: list[Example]
    output_type: OutputType
    output_schema: dict[str, JsonValue] | None
    tools: list[str]
    review_rules: list[ReviewRule]
    manifest: str = Field(description="The whole agent, as YAML.")

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(**dict(entry.settings), id=entry.id, use=entry.use, needs=list(entry.needs), manifest=entry.manifest)


class BuiltInTeam(BaseModel, defer_build=True):
    slug: str = Field(description="What POST /v1/teams/from-catalogue takes as team.")
    name: str
    description: str
    use: str = Field(description="How to set it to work, in Markdown.")
    needs: list[str]
    members: list[str] = Field(description="Its agents' names. The leader is the first.")
    manifest: str = Field(description="The whole team with its agents, as YAML.")

    @classmethod
    def of(cls, entry: ReadyTeam) -> Self:
        return cls(
            slug=entry.slug,
            name=entry.name,
            description=entry.declared.spec.description,
            use=entry.use,
            needs=list(entry.needs),
            members=[agent.name for agent, _ in entry.members],
            manifest=entry.manifest,
        )


class FromCatalogue(NewClone):
    team: str = Field(max_length=100, description="Its slug in the catalogue.")


class AddedTeam(TeamShape):
    to_set_up: list[str]


class AgentCatalogue(BaseModel, defer_build=True):
    results: list[BuiltInAgent]
    teams: list[BuiltInTeam]
    next: None = None


class Catalogue(Endpoint):
    @extend_schema(responses=AgentCatalogue)
    def get(self, request: Request) -> Response:
        agents = [BuiltInAgent.of(entry) for entry in catalogue().values()]
        return reply(AgentCatalogue(results=agents, teams=[BuiltInTeam.of(entry) for entry in READY_TEAMS]))


class AddTeam(TeamEndpoint):
    @extend_schema(request=FromCatalogue, responses={201: AddedTeam})
    def post(self, request: Request) -> Response:
        """Adds one of the catalogue's teams, with new agents."""
        new = self.body(FromCatalogue)
        entry = ready_team(new.team)
        team = add_ready_team(by=self.by, entry=entry, new=new)
        todo = left_to_set_up(self.by, entry, team)
        return reply(AddedTeam.model_construct(**dict(self.shapes([team])[0]), to_set_up=todo), 201)


routes = [path("catalogue", Catalogue.as_view()), path("teams/from-catalogue", AddTeam.as_view())]
