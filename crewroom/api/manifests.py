from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, BeforeValidator
from pydantic_core import from_json
from rest_framework.request import Request
from rest_framework.response import Response

from agents.config import NewAgent
from agents.manifests.declared import Manifest
from agents.manifests.export import export_json, export_yaml
from agents.manifests.outcome import Change, Report, TeamChange
from agents.manifests.reading import read_manifest
from agents.manifests.schema import json_schema
from agents.manifests.team_export import export_team_json, export_team_yaml
from agents.manifests.team_faults import needing_a_team
from crewroom.actions.agents import create_agent
from crewroom.actions.manifests import report_on_applying
from crewroom.actions.writing import rehearsing
from crewroom.api.agents import AgentEndpoint
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint, reply
from crewroom.api.teams import TeamEndpoint
from crewroom.downloads import text_download
from crewroom.tools.assistant.manifests import ManifestToApply
from workspace.inputs import Input, parse

YAML = "application/yaml"
TAKES_A_MANIFEST = {YAML: OpenApiTypes.STR, "application/json": ManifestToApply}
gives_a_manifest = extend_schema(
    parameters=[OpenApiParameter("format", enum=["yaml", "json"])],
    responses={(200, YAML): OpenApiTypes.STR, (200, "application/json"): OpenApiTypes.ANY},
)


class ApplyOptions(Input):
    dry_run: Annotated[bool, BeforeValidator(lambda given: given or True)] = False  # a bare ?dry_run means yes


class ExportOptions(Input):
    format: Literal["yaml", "json"] = "yaml"


class ValidShape(BaseModel):
    valid: Literal[True] = True
    changes: list[Change | TeamChange] = []
    notes: list[str] = []


class ManifestEndpoint(Endpoint):
    def json_object(self) -> dict[str, Any] | None:
        try:
            body = from_json(self.content().removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
        except ValueError:
            return None
        return body if isinstance(body, dict) else None

    def manifest(self, body: dict[str, Any] | None) -> tuple[Manifest, bool]:
        """The body itself, or what it wraps; and whether it asks for a dry run."""
        if body is None or "manifest" not in body:
            return read_manifest(self.content()), False
        given = parse(ManifestToApply, body)
        return read_manifest(given.manifest), given.dry_run


class Apply(ManifestEndpoint):
    @extend_schema(request=TAKES_A_MANIFEST, responses=Report, parameters=[OpenApiParameter("dry_run", bool)])
    def post(self, request: Request) -> Response:
        options = parse(ApplyOptions, request.query_params.dict())
        manifest, dry_run = self.manifest(self.json_object())
        dry_run = dry_run or options.dry_run
        return reply(report_on_applying(by=self.by, manifest=self.checked(manifest), dry_run=dry_run))

    def checked(self, manifest: Manifest) -> Manifest:
        return manifest


class ApplyTeams(Apply):
    """Makes or updates the teams and agents of a manifest: all of them, or none."""

    def checked(self, manifest: Manifest) -> Manifest:
        return needing_a_team(manifest)


class Validate(ManifestEndpoint):
    @extend_schema(request=TAKES_A_MANIFEST, responses=ValidShape)
    def post(self, request: Request) -> Response:
        """Checks a manifest, or an agent as `POST /v1/agents` takes it, and saves nothing."""
        body = self.json_object()
        if body is not None and not body.keys() & {"manifest", "apiVersion", "kind", "metadata", "spec"}:
            new = parse(NewAgent, body)
            with rehearsing(self.by):
                create_agent(by=self.by, new=new)
            return reply(ValidShape())
        report = report_on_applying(by=self.by, manifest=self.manifest(body)[0], dry_run=True)
        return reply(ValidShape(changes=report.changes, notes=report.notes))


class ManifestSchema(Endpoint):
    authentication_classes = ()  # for editors

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        return Response(json_schema())


class Export(AgentEndpoint):
    @gives_a_manifest
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        agent, kind = self.agent(id), self.query(ExportOptions).format
        text = export_json(agent) if kind == "json" else export_yaml(agent)
        return text_download(iter([text]), name=f"{agent.slug}.{kind}", content_type=f"application/{kind}")


class ExportTeam(TeamEndpoint):
    @gives_a_manifest
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The team, with those of its agents that you can see."""
        team, kind = self.team(id), self.query(ExportOptions).format
        text = export_team_json(self.by, team) if kind == "json" else export_team_yaml(self.by, team)
        return text_download(iter([text]), name=f"{team.slug}.{kind}", content_type=f"application/{kind}")


routes = [
    path("agents/validate", Validate.as_view()),
    path("agents/apply", Apply.as_view()),
    path("agents/manifest.schema.json", ManifestSchema.as_view()),
    path("agents/<uuid:id>/export", Export.as_view()),
    path("teams/apply", ApplyTeams.as_view()),
    path("teams/<uuid:id>/manifest", ExportTeam.as_view()),
]
