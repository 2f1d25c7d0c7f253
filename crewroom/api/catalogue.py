from typing import Self
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from agents.contract import FormField, OutputType, ReviewRule
from agents.examples import Example
from crewroom.api.endpoint import Endpoint, reply
from crewroom.integrations.agent_catalogue.catalogue import Entry, catalogue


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


class AgentCatalogue(BaseModel, defer_build=True):
    results: list[BuiltInAgent]
    next: None = None


class Catalogue(Endpoint):
    @extend_schema(responses=AgentCatalogue)
    def get(self, request: Request) -> Response:
        return reply(AgentCatalogue(results=[BuiltInAgent.of(entry) for entry in catalogue().values()]))


routes = [path("catalogue", Catalogue.as_view())]
