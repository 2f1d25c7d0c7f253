from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from crewroom.api.endpoint import Endpoint
from crewroom.deliverables.deliverable import Deliverable
from crewroom.downloads import deliverable_download
from runs.models import Result, Run
from runs.states import RunStatus
from workspace.errors import Conflict, NotFound


class RunDeliverable(Endpoint):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The file of the agent's output type, once the run has succeeded."""
        run = get_object_or_404(Run.objects.readable_by(self.by).only("status"), pk=id)
        if run.status != RunStatus.SUCCEEDED:
            state = run.get_status_display().lower()
            raise Conflict(f"A run has a deliverable once it has succeeded. This one's state is: {state}.")
        result = Result.objects.visible_to(self.by).select_related("run__agent__actor").filter(run=run).first()
        if result is None:
            raise NotFound("This run has no deliverable, since its agent had no output type or schema.")
        return deliverable_download(Deliverable.of(result))


routes = [path("runs/<uuid:id>/deliverable", RunDeliverable.as_view())]
