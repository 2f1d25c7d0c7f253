"""What is wrong with a team in any workspace."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agents.manifests.declared import DeclaredTeam, Manifest, Placement
from agents.manifests.faults import Fault, Path
from agents.teams.rules import MAX_MEMBERS
from agents.teams.structure import not_among, structure_faults
from workspace.text import fold

LEADER_REQUIRED = "This is required. Give the slug of the agent that leads."
NO_TEAM = "This file declares no team. Add a document with kind: Team, or use `crewroom agents` for agents alone."


def needing_a_team(manifest: Manifest) -> Manifest:
    is_lacking = not (manifest.teams or manifest.has_unread)
    return replace(manifest, faults=[*manifest.faults, Fault(NO_TEAM)]) if is_lacking else manifest


def team_faults(manifest: Manifest) -> list[Fault]:
    faults = [fault for team in manifest.teams for fault in (*_in_members(team), *_in_rules(team))]
    first: dict[str, Placement] = {}
    for placement in manifest.placements:
        if fold(first.setdefault(placement.slug, placement).runtime) != fold(placement.runtime):
            faults.append(placement.fault("An earlier team gives this agent another runtime."))
    return faults


def places_of_agents(team: DeclaredTeam) -> Iterator[tuple[Path, str]]:
    if team.spec.leader:
        yield ("leader",), team.spec.leader
    yield from ((("members", place, "agent"), one.agent) for place, one in enumerate(team.spec.members) if one.agent)


def _in_members(team: DeclaredTeam) -> Iterator[Fault]:
    spec, seen = team.spec, set()
    for place, member in enumerate(spec.members):
        if (who := (member.agent, fold(member.person))) in seen:
            yield team.fault(("members", place), f"{member.agent or member.person} is in the team twice.")
        seen.add(who)
    if len(spec.members) == MAX_MEMBERS and spec.leader and (spec.leader, "") not in seen:
        yield team.fault(("members",), f"A team can have at most {MAX_MEMBERS} members, with its leader.")
    for slug in spec.runtimes if team.has_all_members else ():
        if slug not in spec.agents:
            yield team.fault(("runtimes", slug), not_among(slug, spec.agents))


def _in_rules(team: DeclaredTeam) -> Iterator[Fault]:
    spec = team.spec
    routes = [*spec.messages.values(), *spec.delegations.values()]
    named = [name for route in routes for name in (route.to, *route.senders)]
    named += [writer for key in spec.shared.values() for writer in key.writers]
    for path, why in structure_faults(spec, spec.agents if team.has_all_members else set(named)):
        is_bare_null = "type" in path[-2:] and re.search(r"(^|[ \[])None[ ,\]]", why)
        yield team.fault(path, 'As the name of a type, "null" needs its quotes.' if is_bare_null else why)
