"""Applying a manifest after a preview, and exporting one."""

from hashlib import sha256
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path

from agents.manifests.definition import IN_METADATA
from agents.manifests.export import export_yaml
from agents.manifests.faults import FaultyManifest
from agents.manifests.outcome import Applied, AppliedTeam, Outcome
from agents.manifests.reading import read_manifest
from agents.manifests.team_export import export_team_yaml
from agents.manifests.text import MAX_BYTES
from agents.manifests.yaml_writer import to_yaml
from crewroom.actions.manifests import apply_manifest
from crewroom.actions.writing import acting, rehearsing
from crewroom.downloads import text_download
from crewroom.setting_labels import label_of
from crewroom.web.agent_changes import Comparer
from crewroom.web.agents import visible_agent
from crewroom.web.diffs import Difference, compare
from crewroom.web.pages import go, in_workspace, show
from crewroom.web.teams import visible_team
from workspace.principal import Principal
from workspace.text import counted

_TEAM_LABELS = {"messages": "Message", "delegations": "Delegation", "shared": "Shared key"}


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
                rows = [(one, _described(one, comparer)) for one in tried.agents]
            if previewed == (seen := _fingerprint(text, tried)):
                return _leave(request, by, apply_manifest(by=by, manifest=manifest))
    except FaultyManifest as refusal:
        return show(request, by, "agents/preview.html", faults=refusal.faults)
    teams = [(one, _team_described(one)) for one in tried.teams]
    seen = seen if any(one.changed for one in tried.agents) or any(one.changes for one in tried.teams) else ""
    return show(request, by, "agents/preview.html", rows=rows, teams=teams, seen=seen, is_stale=bool(previewed))


def _described(applied: Applied, comparer: Comparer) -> list[Difference]:
    """A new agent's name and slug are in its heading."""
    settings = [name for name in applied.changed if applied.before or name not in IN_METADATA]
    return comparer.describe(applied.before, applied.agent.latest_version, settings)


def _team_described(applied: AppliedTeam) -> list[Difference]:
    def in_words(value: object) -> str:
        return to_yaml(value) if isinstance(value, list | dict) else str(value or "")

    differences = []
    for change in applied.changes:
        kind, _, name = change.field.partition(".")
        label = f"{_TEAM_LABELS[kind]} {name}" if name else label_of(kind)
        if not (applied.is_new and kind == "name"):
            differences.append(Difference(label, compare(in_words(change.before), in_words(change.after))))
    return differences


def _fingerprint(text: str, tried: Outcome) -> str:
    """So that Apply does only what the preview showed."""
    states = [(one.before and one.before.pk, one.agent.config.model_dump_json()) for one in tried.agents]
    return sha256(f"{states} {[one.changes for one in tried.teams]} {text}".encode()).hexdigest()


def _leave(request: HttpRequest, by: Principal, outcome: Outcome) -> HttpResponse:
    applied = outcome.agents
    if outcome.teams:
        messages.info(request, "Applied.")
        return go(request, "team", by.member.workspace.slug, outcome.teams[0].team.pk)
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


@in_workspace("GET")
def export_team(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    team = visible_team(by, id)
    text = export_team_yaml(by, team)
    return text_download(iter([text]), name=f"{team.slug}.yaml", content_type="application/yaml")


routes = [
    path("agents/apply", apply, name="apply_manifest"),
    path("agents/<uuid:id>/export", export, name="export_agent"),
    path("teams/<uuid:id>/export", export_team, name="export_team"),
]
