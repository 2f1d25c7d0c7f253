from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path

from crewroom.deliverables.deliverable import PAGE_POLICY, SANDBOX, Deliverable, result_of
from crewroom.downloads import deliverable_download
from crewroom.web.pages import in_workspace, number_in
from runs.models import Run
from workspace.principal import Principal


@in_workspace("GET")
def download(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    return deliverable_download(_deliverable(by, id))


@in_workspace("GET")
def preview(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    html = _deliverable(by, id).preview(
        page=number_in(request, "page"), theme=request.COOKIES.get("crewroom_theme", "")
    )
    policy = f"sandbox {SANDBOX}; {PAGE_POLICY}; frame-ancestors 'self'"
    return HttpResponse(html, headers={"Content-Security-Policy": policy, "X-Frame-Options": "SAMEORIGIN"})


def _deliverable(by: Principal, id: UUID) -> Deliverable:
    """In any state of its run: a reviewer must see it, and may want to see again what was rejected."""
    return Deliverable.of(result_of(get_object_or_404(Run.objects.with_deliverable_for(by).for_cards(), pk=id)))


routes = [
    path("runs/<uuid:id>/deliverable", download, name="deliverable"),
    path("runs/<uuid:id>/preview", preview, name="deliverable_preview"),
]
