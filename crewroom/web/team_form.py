"""The form that makes or edits a team. It leaves alone what only a manifest declares."""

import hashlib
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import path

from agents.models import Agent, Team
from agents.readiness import warnings_of, warnings_of_person, warnings_of_policy
from agents.seen_teams import SeenTeam, seen_team
from agents.teams.forms import NewTeam, TeamChanges
from agents.teams.rules import Limits, Rules
from crewroom.actions.teams.changes import create_team, update_team
from crewroom.actions.writing import acting
from crewroom.web.pages import go, in_workspace, show
from crewroom.web.roster import pickable_people
from crewroom.web.team_rules import declared_in
from crewroom.web.teams import show_team, visible_team
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.inputs import parse
from workspace.principal import Principal


@in_workspace("GET", "POST")
def new_team(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "GET":
        return show(request, by, "teams/new.html", **_context(by, None))
    team = create_team(by=by, new=parse(NewTeam, _read(by, request.POST, needs_leader=True)))
    return go(request, "team", by.member.workspace.slug, team.pk)


@in_workspace("GET", "POST")
def team_settings(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    team = visible_team(by, id)
    if not Team.objects.changeable_by(by).filter(pk=id).exists():
        raise Forbidden(f"Only {team.name}'s owner or an admin can change it.")
    if request.method == "GET":
        return show_team(request, by, team, "teams/settings.html", **_context(by, seen_team(by, team)))
    with acting(by):
        seen = seen_team(by, visible_team(by, id))
        if request.POST.get("opened") != _fingerprint(seen):
            raise Conflict("The team was changed while you were editing. Copy yours, then reload the page.")
        changes = parse(TeamChanges, _read(by, request.POST, needs_leader=seen.leader is not None))
        _keep_those_declared(seen, changes)
        update_team(by=by, team=team, changes=changes)
    messages.info(request, "Saved.")
    return go(request, "team", by.member.workspace.slug, id)


@in_workspace("POST")
def warnings(request: HttpRequest, by: Principal) -> HttpResponse:
    """Of the members that the form holds now."""
    rows = _rows(request.POST)
    agents = Agent.objects.visible_to(by).with_details().in_bulk(rows.values())
    marked = rows.get(request.POST.get("leader", ""))
    leader = agents.get(marked) if marked else None
    found = [text for pk in dict.fromkeys(rows.values()) if pk in agents for text in warnings_of(agents[pk], leader)]
    if leader and "opened" not in request.POST:  # a new team declares nothing, so it works by hand-offs alone
        found += warnings_of_policy(leader, Rules(), rows.values())
    people = [person for person in pickable_people(by) if person.pk in rows.values()]
    found += [text for person in people for text in warnings_of_person(person, leader)]
    return show(request, by, "teams/warnings.html", warnings=found)


def _context(by: Principal, seen: SeenTeam | None) -> dict[str, Any]:
    seats = seen.seats if seen else []
    seated = {seat.actor_id for seat in seats}
    agents = Agent.objects.visible_to(by).select_related("actor").order_by("actor__name", "created_at")
    return {
        "seats": seats,
        "agents": [agent for agent in agents if not agent.archived or agent.pk in seated],
        "people": pickable_people(by),
        "limits": seen.team.rules.limits if seen else Limits(),
        "opened": _fingerprint(seen) if seen else "",
    }


def _fingerprint(seen: SeenTeam) -> str:
    """Of all that the form can change."""
    team, seats = seen.team, [(seat.actor_id, seat.role) for seat in seen.seats]
    shown = (team.name, team.slug, team.actor.avatar, team.description, team.rules.limits.model_dump(), seats)
    return hashlib.sha256(repr((shown, seen.leader and seen.leader.pk)).encode()).hexdigest()


def _rows(form: QueryDict) -> dict[str, UUID]:
    """Those in which someone is chosen."""
    rows = {}
    for row in form.getlist("seat"):
        with suppress(ValueError):
            rows[row] = UUID(form.get(f"{row}.member", ""))
    return rows


def _read(by: Principal, form: QueryDict, *, needs_leader: bool) -> dict[str, Any]:
    rows = _rows(form)
    if any(form.get(f"{row}.role", "").strip() for row in form.getlist("seat") if row not in rows):
        raise Invalid.at("members", "A role has no one to do it. Choose someone, or remove the row.")
    fields: dict[str, Any] = {name: form[name] for name in ("name", "slug", "avatar", "description") if name in form}
    fields["members"] = [{"member": pk, "role": form.get(f"{row}.role", "")} for row, pk in rows.items()]
    fields["limits"] = parse(Limits, {name: form[name] for name in Limits.model_fields if name in form})
    leader = rows.get(form.get("leader", ""))
    if not (Agent.objects.visible_to(by).filter(pk=leader).exists() if leader else not needs_leader):
        raise Invalid.at("leader", "Mark one of the agents as the leader.")
    return fields | {"leader": leader}


def _keep_those_declared(seen: SeenTeam, changes: TeamChanges) -> None:
    staying = {seat.member for seat in changes.members}
    for one in declared_in(seen):
        for actor in filter(None, (*one.sources, one.recipient)):
            if actor.pk not in staying:
                why = f"The {one.kind.lower()} {one.name} names {actor.name}. Take that out of the manifest first."
                raise Invalid.at("members", why)


routes = [
    path("teams/new", new_team, name="new_team"),
    path("teams/warnings", warnings, name="team_warnings"),
    path("teams/<uuid:id>/settings", team_settings, name="team_settings"),
]
