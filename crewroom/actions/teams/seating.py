"""A team's members, rules and scenarios after an edit. What its editor can't see stays, and no refusal names it."""

from collections.abc import Mapping
from uuid import UUID

from agents.directory import actors_visible_to
from agents.seen_teams import SeenTeam
from agents.teams.forms import NewSeat, TeamChanges
from agents.teams.hiding import Scenario, put_back, unseen_names
from agents.teams.rules import MAX_MEMBERS, Rules
from agents.teams.structure import structure_faults
from workspace.errors import Invalid
from workspace.models import Actor
from workspace.principal import Principal


def members_after(by: Principal, before: SeenTeam, changes: TeamChanges) -> dict[Actor, str]:
    """In order, with their roles."""
    wanted = changes.members
    if "members" not in changes.model_fields_set:
        wanted = [NewSeat(member=seat.actor_id, role=seat.role) for seat in before.seats]
    leader: UUID = changes.leader or before.team.leader_id
    known = actors_visible_to(by).exclude(kind=Actor.Kind.TEAM).in_bulk([leader, *(seat.member for seat in wanted)])
    members: dict[Actor, str] = {}
    for place, seat in enumerate(wanted):
        if seat.member not in known:
            raise Invalid.at(f"members.{place}", "There is no person or agent with this id.")
        if known[seat.member] in members:
            raise Invalid.at(f"members.{place}", f"{known[seat.member].name} is in the team twice.")
        members[known[seat.member]] = seat.role
    if changes.leader and not (leader in known and known[leader].is_agent):
        raise Invalid.at("leader", "Choose one of the workspace's agents.")
    seated = list(members.items())
    if leader in known and known[leader] not in members:
        seated.insert(0, (known[leader], ""))
    for hidden in before.hidden:
        seated.insert(hidden.position, (hidden.actor, hidden.role))
    if len(seated) > MAX_MEMBERS:
        raise Invalid.at("members", f"A team has at most {MAX_MEMBERS} members, with its leader.")
    return dict(seated)


def rules_after(before: SeenTeam, changes: TeamChanges, members: Mapping[Actor, str]) -> Rules:
    """Which name agents by id."""
    given = {name: getattr(changes, name) for name in changes.model_fields_set & set(Rules.model_fields)}
    agents = {str(member.pk): member for member in members if member.is_agent}
    shown = [agent for pk, agent in agents.items() if pk not in before.hidden_ids]
    slugs = {str(actor.pk): actor.slug for actor in (*shown, *(seat.actor for seat in before.seats))}
    ids = {agent.slug: str(agent.pk) for agent in shown}
    by_slug = before.rules_by_id.model_copy(update=given).renamed(lambda name: slugs.get(name, name.lower()))
    if faults := structure_faults(by_slug, ids):
        raise Invalid.of({".".join(map(str, path)): why for path, why in faults[:20]})
    edited = by_slug.renamed(ids.__getitem__)
    if not before.hidden:
        return edited
    for kind, name in unseen_names(before.team.rules, before.hidden_ids):
        if name in getattr(edited, kind):
            raise Invalid.at(f"{kind}.{name}", "This name can't be used. Choose another.")
    whole = put_back(edited, before.team.rules, before.hidden_ids)
    if structure_faults(whole, agents):
        raise Invalid("This would break a rule of the team that you have no access to. Ask an admin to change it.")
    return whole


def scenarios_after(before: SeenTeam, changes: TeamChanges) -> list[Scenario]:
    written = [one.as_written() for one in changes.scenarios]
    if "scenarios" not in changes.model_fields_set or written == before.scenarios:
        return list(before.team.scenarios)
    kept = [one for one in before.hidden_scenarios if one not in written]
    taken = {str(one["name"]).casefold() for one in kept}
    for place, scenario in enumerate(changes.scenarios):
        if scenario.name.casefold() in taken:
            raise Invalid.at(f"scenarios.{place}.name", "This name can't be used. Choose another.")
    return [*written, *kept]
