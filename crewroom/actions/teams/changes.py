"""Making, changing and archiving a team."""

from uuid import UUID

from django.utils import timezone

from agents.models import Seat, Team
from agents.seen_teams import SeenTeam, seen_team
from agents.teams.forms import NewTeam, TeamChanges
from crewroom.actions import audit, events
from crewroom.actions.automations.pauses import pause_all
from crewroom.actions.teams.rounds import stop
from crewroom.actions.teams.seating import members_after, rules_after, scenarios_after
from crewroom.actions.writing import acting, require_person
from runs.models import TeamRun
from workspace.errors import Forbidden, Invalid
from workspace.models import Actor, Audited, Member
from workspace.principal import Principal
from workspace.slugs import free_slug, taken_slugs, why_taken
from workspace.text import fold


def create_team(*, by: Principal, new: NewTeam) -> Team:
    require_person(by, "make a team")
    with acting(by):
        slug = new.slug or free_slug(by.workspace_id, new.name, f"{new.name} team")
        actor = Actor(workspace_id=by.workspace_id, kind=Actor.Kind.TEAM, name=new.name, slug=slug)
        team = Team(actor=actor, workspace_id=by.workspace_id, owner=by.member)
        return _save(by, SeenTeam(team, seats=[], hidden=[]), new)


def update_team(*, by: Principal, team: Team, changes: TeamChanges) -> Team:
    """Its runs under way go on as they began."""
    with acting(by):
        return _save(by, seen_team(by, _changeable(by, team)), changes)


def archive_team(*, by: Principal, team: Team) -> Team:
    with acting(by):
        team = _changeable(by, team)
        if not team.archived_at:
            audit.record(by, Audited.TEAM_ARCHIVED, team.name, team.pk)
        _put_away(team, f"{by.actor.name} archived the team.")
        return team


def let_go_of(member: Member, reason: str) -> None:
    """Who has left the workspace. Their own teams are archived, for an admin to take over."""
    for team_run in TeamRun.objects.unfinished().filter(person=member):
        stop(team_run, reason)
    for team in member.teams.select_related("actor"):
        _put_away(team, reason)
    seats = Seat.objects.filter(actor=member.pk)
    for seat in seats.select_related("team"):
        events.team_changed(seat.team)
    seats.delete()


def _put_away(team: Team, reason: str) -> None:
    team.archived_at = team.archived_at or timezone.now()
    team.save()
    for team_run in team.runs.unfinished():
        stop(team_run, reason)
    pause_all(team.automations.all(), f"{team.name} was archived.")
    events.team_changed(team)


def restore_team(*, by: Principal, team: Team) -> Team:
    """If its owner has left, the admin who restores it takes it over."""
    with acting(by):
        team = _changeable(by, team)
        team.owner = by.member if team.owner.removed_at else team.owner
        if team.archived_at:
            audit.record(by, Audited.TEAM_RESTORED, team.name, team.pk, owner=team.owner.actor.name)
        team.archived_at = None
        team.save()
        events.team_changed(team)
        return team


def _changeable(by: Principal, team: Team) -> Team:
    if found := Team.objects.changeable_by(by).select_related("actor").filter(pk=team.pk).first():
        return found
    raise Forbidden(f"Only {team.name}'s owner or an admin can change it.")


def _save(by: Principal, before: SeenTeam, changes: TeamChanges) -> Team:
    team, given = before.team, changes.model_fields_set
    actor, seats = team.actor, sorted((*before.seats, *before.hidden), key=lambda seat: seat.position)
    read_by_agents = (actor.name, team.stored_rules, [(seat.actor_id, seat.role) for seat in seats])
    is_new = team._state.adding
    former = {} if is_new else _audited_settings(team, [(seat.actor_id, seat.role) for seat in seats])
    actor.rename(name=changes.name or actor.name, slug=changes.slug or actor.slug)
    if fold(actor.slug) in taken_slugs(by.workspace_id, but=actor.pk):
        raise Invalid.at("slug", why_taken(actor.slug))
    actor.avatar = changes.avatar if "avatar" in given else actor.avatar
    team.description = changes.description if "description" in given else team.description
    team.scenarios = scenarios_after(before, changes)
    members = members_after(by, before, changes)
    team.leader_id = changes.leader or team.leader_id
    team.rules = rules_after(before, changes, members)
    team.stored_rules = team.rules.model_dump(mode="json")
    if read_by_agents != (actor.name, team.stored_rules, [(member.pk, role) for member, role in members.items()]):
        team.writers = sorted({*team.writers, str(by.actor.pk)})
    actor.save()
    team.save()
    team.automations.update(agent=team.leader_id)
    team.seats.all().delete()
    Seat.objects.bulk_create(
        Seat(team=team, actor=member, role=role, position=place) for place, (member, role) in enumerate(members.items())
    )
    events.team_changed(team)
    events.rights_changed(team.workspace_id)
    present = _audited_settings(team, [(member.pk, role) for member, role in members.items()])
    if is_new:
        audit.record(by, Audited.TEAM_MADE, actor.name, team.pk, leader=Actor.objects.get(pk=team.leader_id).name)
    elif changed := [name for name, value in present.items() if value != former.get(name)]:
        audit.record(by, Audited.TEAM_CHANGED, actor.name, team.pk, settings=changed)
    return team


def _audited_settings(team: Team, members: list[tuple[UUID, str]]) -> dict[str, object]:
    shown = {name: getattr(team.actor, name) for name in ("name", "slug", "avatar")} | {"description": team.description}
    return shown | {"leader": team.leader_id, "members": members, "scenarios": team.scenarios} | team.stored_rules
