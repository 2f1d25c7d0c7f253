from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint
from crewroom.deliverables.deliverable import Deliverable, result_of
from crewroom.downloads import deliverable_download
from runs.models import Run
from runs.states import RunStatus
from workspace.errors import Conflict


class RunDeliverable(Endpoint):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The file of the agent's output type, once the run has succeeded."""
        run = get_object_or_404(Run.objects.with_deliverable_for(self.by).for_cards(), pk=id)
        if run.status != RunStatus.SUCCEEDED:
            state = run.get_status_display().lower()
            raise Conflict(f"A run has a deliverable once it has succeeded. This one's state is: {state}.")
        return deliverable_download(Deliverable.of(result_of(run)))


routes = [path("runs/<uuid:id>/deliverable", RunDeliverable.as_view())]
