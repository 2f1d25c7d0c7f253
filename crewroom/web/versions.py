"""An agent's history: listing, comparing and restoring its versions, and cloning it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from agents.models import Agent, AgentVersion
from crewroom.actions.copies import NewClone, clone_agent, restore_version
from crewroom.web.agent_changes import WITH_SECRETS, Comparer
from crewroom.web.agents import show_agent, visible_agent
from crewroom.web.pages import Window, go, in_workspace, number_in
from workspace.principal import Principal


@in_workspace("GET")
def history(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent, comparer = visible_agent(by, id), Comparer(by.workspace_id, with_contents=False)
    window = Window(request, agent.versions.select_related("author").order_by("-number"), 30)
    older = [*window.rows[1:], agent.versions.filter(number=window.rows[-1].number - 1).first()]
    rows = [
        (version, comparer.describe(before, version, version.changed) if before else [])
        for version, before in zip(window.rows, older, strict=True)
    ]
    return show_agent(request, by, agent, "agents/versions.html", window=window, rows=rows)


@in_workspace("GET")
def comparison(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent = visible_agent(by, id)
    new = get_object_or_404(agent.versions, number=number_in(request, "to") or agent.latest_version.number)
    old = get_object_or_404(agent.versions, number=number_in(request, "from") or max(new.number - 1, 1))
    return show_agent(
        request,
        by,
        agent,
        "agents/comparison.html",
        sides=[("from", "From", old), ("to", "To", new)],
        old=old,
        is_comparison=True,
        choices=agent.versions.order_by("-number").values_list("number", "author__name"),
        changes=Comparer(by.workspace_id).describe(old, new, _differing(agent, old, new)),
    )


def _differing(agent: Agent, old: AgentVersion, new: AgentVersion) -> list[str]:
    """Old secrets aren't kept, so only the versions in between can tell that one was edited."""
    first, last = sorted((old.number, new.number))
    if old.sealed_secrets and new.sealed_secrets:
        return new.unseal().differences_from(old.unseal())
    between = agent.versions.filter(number__gt=first, number__lte=last).values_list("changed", flat=True)
    edited = {name for changed in between for name in changed if name in WITH_SECRETS and getattr(new.config, name)}
    return [name for name, value in new.config if value != getattr(old.config, name) or name in edited]


@in_workspace("POST")
def restore(request: HttpRequest, by: Principal, id: UUID, number: int) -> HttpResponse:
    agent = visible_agent(by, id)
    saved = restore_version(by=by, agent=agent, number=number)
    if saved.latest_id == agent.latest_id:
        messages.info(request, f"It has the settings of version {number} already.")
    elif saved.awaits_acceptance and saved.owner_id != by.member.pk:
        messages.info(request, f"Restored. Runs will use it once {saved.owner.actor.name} accepts it.")
    else:
        messages.info(request, f"Version {number} is restored, as version {saved.accepted_version.number}.")
    return go(request, "agent_versions", by.member.workspace.slug, id)


@in_workspace("POST")
def clone(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    copy = clone_agent(by=by, agent=visible_agent(by, id), new=NewClone())
    messages.info(request, f"{copy.name} is yours, and private. Secrets aren't copied.")
    return go(request, "agent_settings", by.member.workspace.slug, copy.pk)


routes = [
    path("agents/<uuid:id>/versions", history, name="agent_versions"),
    path("agents/<uuid:id>/versions/compare", comparison, name="compare_versions"),
    path("agents/<uuid:id>/versions/<int:number>/restore", restore, name="restore_version"),
    path("agents/<uuid:id>/clone", clone, name="clone_agent"),
]
