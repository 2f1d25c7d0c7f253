"""The teams' part in applying a manifest. It follows the agents' part, in the same transaction."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from uuid import UUID

from agents.config import AgentChanges
from agents.manifests.declared import Declared, DeclaredTeam, Manifest, Placement
from agents.manifests.faults import Fault, FaultyManifest
from agents.manifests.named_tools import NamedTools
from agents.manifests.notes import state_notes
from agents.manifests.outcome import Applied, AppliedTeam, TeamChange
from agents.manifests.references import find_people, runtime_called
from agents.manifests.team_faults import LEADER_REQUIRED, places_of_agents
from agents.manifests.team_fit import Fit
from agents.manifests.team_settings import TeamSettings
from agents.models import Agent, Team
from agents.readiness import warnings_of_access, warnings_of_person
from agents.seen_teams import seen_team, seen_teams
from agents.teams.forms import NewTeam, TeamChanges
from crewroom.actions.agents import update_agent
from crewroom.actions.team_checks import named_tools
from crewroom.actions.teams.changes import create_team, update_team
from workspace.errors import Invalid
from workspace.inputs import near_miss
from workspace.models import Actor
from workspace.principal import Principal
from workspace.slugs import taken_slugs, why_taken
from workspace.text import fold


def place_agent(by: Principal, placement: Placement, agent_id: UUID) -> Applied | Fault:
    """For an agent that has no document in the file."""
    agent = Agent.objects.with_details().get(pk=agent_id)
    before = agent.latest_version
    try:
        runtime = runtime_called(by, placement.runtime, agent)
        if is_moved := runtime != agent.config.runtime:
            agent = update_agent(by=by, agent=agent, changes=AgentChanges(runtime=runtime))
    except Invalid as refusal:
        reasons = (why if name == "runtime" else f"Its {name}: {why}" for name, why in refusal.fields.items())
        return placement.fault(" ".join(reasons))
    return Applied(agent, before, ["runtime"] if is_moved else [], list(state_notes(agent)))


class TeamSteps:
    def __init__(self, by: Principal, manifest: Manifest) -> None:
        self._by, self._manifest = by, manifest
        visible = Agent.objects.visible_to(by).with_details() if manifest.teams else ()
        self._agents = {agent.slug: agent for agent in visible}
        folded = {fold(slug): agent for slug, agent in self._agents.items()}  # as a document finds its agent
        self._agents |= {one.slug: folded[fold(one.slug)] for one in manifest.agents if fold(one.slug) in folded}
        self._steps = [_Step(by, team, manifest, self._agents) for team in manifest.teams]

    def faults(self, found: list[Fault]) -> list[Fault]:
        """Those found so far, with the teams'. If there are any, the misfits are listed too, to be mended at once."""
        faults = [*found, *(fault for step in self._steps for fault in step.faults())]
        unsaved = {one.slug for one in self._manifest.agents if one.document.number in {f.document for f in found}}
        for step in self._steps if faults else ():
            slugs = [slug for slug in step.declared.spec.agents if slug in self._agents and slug not in unsaved]
            faults += [*self._fit(step, slugs).faults(), *(fault for _, fault in self._named_in_vain(slugs))]
        return faults

    def take(self, *, changed: set[str]) -> list[AppliedTeam]:
        """A misfit refuses a change. Where nothing changes it is only noted, since pages can lead to one."""
        faults, applied = [fault for step in self._steps for fault in step.take()], []
        for step in () if faults else self._steps:
            slugs = step.declared.spec.agents
            fit, in_vain = self._fit(step, slugs), self._named_in_vain(slugs)
            faults += fit.faults() if step.changes or changed & set(slugs) else ()
            faults += [fault for slug, fault in in_vain if slug in changed]
            notes = [one.message for one in (*fit.faults(), *fit.warnings())]
            applied.append(step.outcome([*notes, *(f"In {slug}'s {f.path[1]}: {f.message}" for slug, f in in_vain)]))
        if faults:
            raise FaultyManifest(*faults)
        return applied

    def _fit(self, step: "_Step", slugs: list[str]) -> Fit:
        return Fit(step.declared, {slug: self._agents[slug].config for slug in slugs})

    def _named_in_vain(self, slugs: list[str]) -> list[tuple[str, Fault]]:
        declared = [one for one in self._manifest.agents if one.slug in slugs]
        return [(one.slug, fault) for one in declared for fault in self._named_tools(one).faults()]

    def _named_tools(self, declared: Declared) -> NamedTools:
        return named_tools(declared, self._agents[declared.slug].config, self._manifest, *self._declared_elsewhere)

    @cached_property
    def _declared_elsewhere(self) -> list[str]:
        """An agent's policy may name the messages of a team that this file doesn't hold."""
        own = [team.slug for team in self._manifest.teams]
        teams = seen_teams(self._by, Team.objects.visible_to(self._by).exclude(actor__slug__in=own))
        return [name for team in teams for name in (*team.rules.messages, *team.rules.delegations)]


class _Step:
    """One document's team. To the person, a hidden agent or team is absent, and its slug is taken."""

    def __init__(self, by: Principal, declared: DeclaredTeam, manifest: Manifest, agents: Mapping[str, Agent]) -> None:
        self._by, self.declared, self._manifest, self._agents = by, declared, manifest, agents
        teams = Team.objects.visible_to(by).select_related("actor")
        found = [pk for slug, pk in teams.values_list("actor__slug", "pk") if fold(slug) == fold(declared.slug)]
        self._team = teams.get(pk=found[0]) if found else None
        self._before = TeamSettings.seen(by, seen_team(by, self._team)) if self._team else None
        people = {place: member.person for place, member in enumerate(declared.spec.members) if member.person}
        self._people, self._strangers = find_people(by, people) if people else ({}, {})
        self.changes: list[TeamChange] = []

    def faults(self) -> Iterator[Fault]:
        """Of what it names in vain."""
        team, in_file = self.declared, [one.slug for one in self._manifest.agents_and_teams]
        is_taken = fold(team.slug) in taken_slugs(self._by.workspace_id) and in_file.count(team.slug) == 1
        if self._team is None and is_taken:
            yield team.fault(("slug",), why_taken(team.slug))
        if not team.spec.leader and "leader" not in team.faulty and (self._before is None or self._before.leader):
            yield team.fault(("leader",), LEADER_REQUIRED)
        known = {*self._agents, *(agent.slug for agent in self._manifest.agents)}
        for path, slug in () if self._manifest.has_unread else places_of_agents(team):
            if slug not in known:
                yield team.fault(path, f"There is no agent {slug} in this file or workspace.{near_miss(slug, known)}")
        yield from (team.fault(("members", place, "person"), why) for place, why in self._strangers.items())

    def take(self) -> list[Fault]:
        """Only once the file has no fault. A team that is as declared isn't touched, and so needs no right."""
        spec = self.declared.spec
        members: list[tuple[Actor, str]] = [
            (self._agents[member.agent].actor if member.agent else self._people[place], member.role)
            for place, member in enumerate(spec.members)
        ]
        leader = self._agents[spec.leader].actor if spec.leader else None
        wanted = TeamSettings.wanted(self.declared.manifest, leader, members)
        self.changes = wanted.changes_from(self._before, self.declared.slug)
        try:
            if self._team is None:
                self._team = create_team(by=self._by, new=NewTeam(slug=self.declared.slug, **wanted.as_changes()))
            elif self.changes:
                self._team = update_team(by=self._by, team=self._team, changes=TeamChanges(**wanted.as_changes()))
        except Invalid as refusal:
            fields = refusal.fields or {"": refusal.message}
            return [self.declared.fault(tuple(filter(None, name.split("."))), why) for name, why in fields.items()]
        return []

    def outcome(self, notes: list[str]) -> AppliedTeam:
        assert self._team is not None
        in_file = {agent.slug for agent in self._manifest.agents}
        named: list[Agent | Team] = [self._team]
        named += [self._agents[slug] for slug in self.declared.spec.agents if slug not in in_file]
        archived = [one.name for one in named if one.archived]
        notes = [*(f"{name} is archived. Restore it to run it." for name in archived), *notes]
        leader = self._agents.get(self.declared.spec.leader)
        notes += [text for slug in self.declared.spec.agents for text in warnings_of_access(self._agents[slug], leader)]
        notes += [text for person in self._people.values() for text in warnings_of_person(person, leader)]
        return AppliedTeam(self._team, self._before is None, self.changes, notes)
