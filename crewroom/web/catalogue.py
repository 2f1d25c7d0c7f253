"""The agents and teams that come with Crewroom: their cards, a page for each, and cloning one."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from crewroom.actions.catalogue import add_ready_team, clone_from_catalogue, left_to_set_up, runtime_for
from crewroom.actions.copies import NewClone
from crewroom.integrations.agent_catalogue.catalogue import from_catalogue
from crewroom.integrations.agent_catalogue.ready_teams import ready_team
from crewroom.integrations.catalogue import sources
from crewroom.web.pages import go, in_workspace, show
from workspace.principal import Principal
from workspace.text import counted


@in_workspace("GET")
def cards(request: HttpRequest, by: Principal) -> HttpResponse:
    return show(request, by, "catalogue/list.html")


@in_workspace("GET", "POST")
def detail(request: HttpRequest, by: Principal, name: str) -> HttpResponse:
    entry = from_catalogue(name)
    if request.method == "GET":
        schema: dict[str, Any] = entry.settings.output_schema or {}
        return show(
            request,
            by,
            "catalogue/detail.html",
            entry=entry,
            config=entry.settings,
            runtime=runtime_for(by, entry),
            tools=[sources()[name] for name in entry.settings.tools],
            gives=[(name, field["description"]) for name, field in schema.get("properties", {}).items()],
            manifest=f"````yaml\n{entry.manifest}````",
        )
    clone = clone_from_catalogue(by=by, entry=entry, new=NewClone())
    waits = f"It waits for a {'coding tool' if entry.works_on_code else 'runtime'}."
    advice = "Pick an example to try it." if clone.runtime else waits
    messages.info(request, f"{clone.name} is yours, and private. {advice}")
    return go(request, "run_agent", by.member.workspace.slug, clone.pk)


@in_workspace("GET", "POST")
def team_detail(request: HttpRequest, by: Principal, name: str) -> HttpResponse:
    entry = ready_team(name)
    if request.method == "GET":
        spec = entry.declared.spec
        return show(
            request,
            by,
            "catalogue/team.html",
            entry=entry,
            spec=spec,
            runtime=runtime_for(by, entry),
            routes=[*spec.delegations.items(), *spec.messages.items()],
            manifest=f"````yaml\n{entry.manifest}````",
        )
    team = add_ready_team(by=by, entry=entry, new=NewClone())
    todo = left_to_set_up(by, entry, team)
    advice = "Assign it an issue to try it."
    if todo:  # its page shows the others, at each member
        advice = f"{counted(len(todo), 'thing')} to set up. {todo[-1]}"
    messages.info(request, f"{team.name} is yours, and private. {advice}")
    return go(request, "team", by.member.workspace.slug, team.pk)


routes = [
    path("agents/catalogue", cards, name="catalogue"),
    path("agents/catalogue/<name>", detail, name="catalogue_agent"),
    path("teams/catalogue/<name>", team_detail, name="catalogue_team"),
]
