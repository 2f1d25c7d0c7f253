"""Settings → Retention. A period is saved only from the preview of what it erases."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from crewroom.actions.retention import SET, set_retention
from crewroom.actions.writing import require_admin
from crewroom.web.pages import go, in_workspace, posted, show
from runs.retention import Retention, preview
from workspace.principal import Principal


@in_workspace("GET", "POST")
def retention(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, SET)
    if request.method == "GET":
        days = by.member.workspace.transcript_days
        return show(request, by, "settings/retention.html", days=days, due=preview(by.workspace_id, days))
    set_retention(by=by, retention=posted(request, Retention))
    messages.info(request, "Saved.")
    return go(request, "retention", by.member.workspace.slug)


@in_workspace("POST")
def preview_retention(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, SET)
    days = posted(request, Retention).transcript_days
    return show(request, by, "settings/retention_preview.html", days=days, due=preview(by.workspace_id, days))


routes = [
    path("settings/retention", retention, name="retention"),
    path("settings/retention/preview", preview_retention, name="preview_retention"),
]
