from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.response import Response

from agents.manifests.outcome import Report
from agents.manifests.team_export import export_team_json, export_team_yaml
from agents.manifests.team_faults import needing_a_team
from agents.models import Team
from crewroom.actions.manifests import report_on_applying
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint, reply
from crewroom.api.manifests import (
    GIVES_A_MANIFEST,
    TAKES_A_MANIFEST,
    ApplyOptions,
    ExportOptions,
    ManifestEndpoint,
)
from crewroom.downloads import text_download
from workspace.inputs import parse


class Apply(ManifestEndpoint):
    @extend_schema(request=TAKES_A_MANIFEST, responses=Report, parameters=[OpenApiParameter("dry_run", bool)])
    def post(self, request: Request) -> Response:
        """Makes or updates the teams and agents of a manifest: all of them, or none."""
        options = parse(ApplyOptions, request.query_params.dict())
        manifest, dry_run = self.manifest(self.json_object())
        manifest, dry_run = needing_a_team(manifest), dry_run or options.dry_run
        return reply(report_on_applying(by=self.by, manifest=manifest, dry_run=dry_run))


class Export(Endpoint):
    @extend_schema(responses=GIVES_A_MANIFEST, parameters=[OpenApiParameter("format", enum=["yaml", "json"])])
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The team, with those of its agents that you can see."""
        team = get_object_or_404(Team.objects.visible_to(self.by).select_related("actor"), pk=id)
        kind = self.query(ExportOptions).format
        text = (export_team_json if kind == "json" else export_team_yaml)(self.by, team)
        return text_download(iter([text]), name=f"{team.slug}.{kind}", content_type=f"application/{kind}")


routes = [
    path("teams/apply", Apply.as_view()),
    path("teams/<uuid:id>/manifest", Export.as_view()),
]
