"""Applying a manifest after a preview, and exporting one."""

from hashlib import sha256
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path

from agents.manifests.definition import IN_METADATA
from agents.manifests.export import export_yaml
from agents.manifests.faults import FaultyManifest
from agents.manifests.outcome import Applied
from agents.manifests.reading import read_manifest
from agents.manifests.text import MAX_BYTES
from crewroom.actions.manifests import apply_manifest
from crewroom.actions.writing import acting, rehearsing
from crewroom.downloads import text_download
from crewroom.web.agent_changes import Comparer
from crewroom.web.agents import visible_agent
from crewroom.web.diffs import Difference
from crewroom.web.pages import go, in_workspace, show
from workspace.principal import Principal
from workspace.text import counted


@in_workspace("GET", "POST")
def apply(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "GET":
        return show(request, by, "agents/apply.html", max_bytes=MAX_BYTES)
    text, previewed = request.POST.get("manifest", "").replace("\r\n", "\n"), request.POST.get("previewed")
    try:
        manifest = read_manifest(text)
        with acting(by):
            with rehearsing(by):
                tried, comparer = apply_manifest(by=by, manifest=manifest), Comparer(by.workspace_id)
                rows = [(one, _described(one, comparer)) for one in tried]
            if previewed == (seen := _fingerprint(text, tried)):
                return _leave(request, by, apply_manifest(by=by, manifest=manifest))
    except FaultyManifest as refusal:
        return show(request, by, "agents/preview.html", faults=refusal.faults)
    has_changes = any(one.changed for one in tried)
    return show(request, by, "agents/preview.html", rows=rows, seen=has_changes and seen, is_stale=bool(previewed))


def _described(applied: Applied, comparer: Comparer) -> list[Difference]:
    """A new agent's name and slug are in its heading."""
    settings = [name for name in applied.changed if applied.before or name not in IN_METADATA]
    return comparer.describe(applied.before, applied.agent.latest_version, settings)


def _fingerprint(text: str, tried: list[Applied]) -> str:
    """So that Apply does only what the preview showed."""
    states = [(one.before and one.before.pk, one.agent.config.model_dump_json()) for one in tried]
    return sha256(f"{states} {text}".encode()).hexdigest()


def _leave(request: HttpRequest, by: Principal, applied: list[Applied]) -> HttpResponse:
    if len(applied) > 1:
        messages.info(request, f"Applied to {counted(len([one for one in applied if one.changed]), 'agent')}.")
        return go(request, "agents", by.member.workspace.slug)
    agent = applied[0].agent
    messages.info(request, f"Applied, as version {agent.latest_version.number}.")
    return go(request, "agent", by.member.workspace.slug, agent.pk)


@in_workspace("GET")
def export(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    agent = visible_agent(by, id)
    return text_download(iter([export_yaml(agent)]), name=f"{agent.slug}.yaml", content_type="application/yaml")


routes = [
    path("agents/apply", apply, name="apply_manifest"),
    path("agents/<uuid:id>/export", export, name="export_agent"),
]
