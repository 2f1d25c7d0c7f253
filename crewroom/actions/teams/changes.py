"""Making, changing and archiving a team."""

from collections.abc import Mapping
from uuid import UUID

from django.utils import timezone

from agents.directory import actors_visible_to
from agents.models import Seat, Team
from agents.teams.forms import NewSeat, NewTeam, TeamChanges
from agents.teams.rules import Rules
from agents.teams.structure import structure_faults
from crewroom.actions import events
from crewroom.actions.teams.rounds import stop
from crewroom.actions.writing import acting, require_person
from workspace.errors import Forbidden, Invalid
from workspace.models import Actor
from workspace.principal import Principal
from workspace.slugs import free_slug, taken_slugs
from workspace.text import fold


def create_team(*, by: Principal, new: NewTeam) -> Team:
    require_person(by, "make a team")
    with acting(by):
        slug = new.slug or free_slug(by.workspace_id, new.name, f"{new.name} team")
        actor = Actor(workspace_id=by.workspace_id, kind=Actor.Kind.TEAM, name=new.name, slug=slug)
        return _save(by, Team(actor=actor, workspace_id=by.workspace_id, owner=by.member), new, seats=[])


def update_team(*, by: Principal, team: Team, changes: TeamChanges) -> Team:
    """Its runs under way go on as they began."""
    with acting(by):
        team = _changeable(by, team)
        return _save(by, team, changes, list(team.seats.select_related("actor")))


def archive_team(*, by: Principal, team: Team) -> Team:
    with acting(by):
        team = _changeable(by, team)
        team.archived_at = team.archived_at or timezone.now()
        team.save()
        for team_run in team.runs.unfinished():
            stop(team_run, f"{by.actor.name} archived the team.")
        events.team_changed(team)
        return team


def restore_team(*, by: Principal, team: Team) -> Team:
    with acting(by):
        team = _changeable(by, team)
        team.archived_at = None
        team.save()
        events.team_changed(team)
        return team


def _changeable(by: Principal, team: Team) -> Team:
    if found := Team.objects.changeable_by(by).select_related("actor").filter(pk=team.pk).first():
        return found
    raise Forbidden(f"Only {team.name}'s owner or an admin can change it.")


def _save(by: Principal, team: Team, changes: TeamChanges, seats: list[Seat]) -> Team:
    given, actor = changes.model_fields_set, team.actor
    read_by_agents = (actor.name, team.stored_rules, [(seat.actor_id, seat.role) for seat in seats])
    actor.rename(name=changes.name or actor.name, slug=changes.slug or actor.slug)
    if fold(actor.slug) in taken_slugs(by.workspace_id, but=actor.pk):
        raise Invalid.at("slug", "This slug can't be used. Choose another.")
    actor.avatar = changes.avatar if "avatar" in given else actor.avatar
    team.description = changes.description if "description" in given else team.description
    team.scenarios = [one.as_written() for one in changes.scenarios] if "scenarios" in given else team.scenarios
    team.leader_id = changes.leader or team.leader_id
    members = _members(by, team.leader_id, changes.members if "members" in given else None, seats)
    team.rules = _rules(team, changes, members, seats)
    team.stored_rules = team.rules.model_dump(mode="json")
    if read_by_agents != (actor.name, team.stored_rules, [(member.pk, role) for member, role in members.items()]):
        team.writers = sorted({*team.writers, str(by.actor.pk)})
    actor.save()
    team.save()
    team.seats.all().delete()
    Seat.objects.bulk_create(
        Seat(team=team, actor=member, role=role, position=place) for place, (member, role) in enumerate(members.items())
    )
    events.team_changed(team)
    events.rights_changed(team.workspace_id)
    return team


def _members(by: Principal, leader: UUID, wanted: list[NewSeat] | None, seats: list[Seat]) -> dict[Actor, str]:
    """With their roles. An agent that is hidden from the editor keeps its seat."""
    if wanted is None:
        wanted = [NewSeat(member=seat.actor_id, role=seat.role) for seat in seats]
    seated = {seat.actor_id: seat.actor for seat in seats}
    ids = [leader, *seated, *(seat.member for seat in wanted)]
    visible = actors_visible_to(by).exclude(kind=Actor.Kind.TEAM).in_bulk(ids)
    known, members = seated | visible, {}
    for place, seat in enumerate(wanted):
        if seat.member not in known:
            raise Invalid.at(f"members.{place}", "There is no person or agent with this id.")
        if known[seat.member] in members:
            raise Invalid.at(f"members.{place}", f"{known[seat.member].name} is in the team twice.")
        members[known[seat.member]] = seat.role
    if leader not in known or not known[leader].is_agent:
        raise Invalid.at("leader", "Choose one of the workspace's agents.")
    members |= {seat.actor: seat.role for seat in seats if seat.actor.is_agent and seat.actor_id not in visible}
    return members if known[leader] in members else {known[leader]: ""} | members


def _rules(team: Team, changes: TeamChanges, members: Mapping[Actor, str], seats: list[Seat]) -> Rules:
    given = {name: getattr(changes, name) for name in changes.model_fields_set & set(Rules.model_fields)}
    ids = {member.slug: str(member.pk) for member in members if member.is_agent}
    slugs = {str(actor.pk): actor.slug for actor in (*members, *(seat.actor for seat in seats))}
    by_slug = team.rules.model_copy(update=given).renamed(lambda name: slugs.get(name, name.lower()))
    if faults := structure_faults(by_slug, ids):
        raise Invalid.of({".".join(map(str, path)): why for path, why in faults[:20]})
    return by_slug.renamed(ids.__getitem__)
