"""Checking a file of agents and teams with no workspace. It needs Django's apps loaded, and no database."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from agents.config import Access, AgentConfig, McpServer
from agents.examples import example_faults
from agents.manifests.declared import Declared, DeclaredTeam, Manifest
from agents.manifests.definition import THE_WORKSPACES_OWN
from agents.manifests.faults import Fault, FaultyManifest
from agents.manifests.named_tools import NamedTools
from agents.manifests.reading import read_manifest
from agents.manifests.team_faults import LEADER_REQUIRED, needing_a_team, places_of_agents
from agents.manifests.team_fit import Fit
from crewroom.actions.contracts import contract_faults
from crewroom.integrations.catalogue import sources
from workspace.errors import Invalid, TooLarge
from workspace.inputs import near_miss
from workspace.mentions import EVERYONE
from workspace.slugs import why_taken
from workspace.text import fold


@dataclass(frozen=True)
class Checked:
    manifest: Manifest
    faults: list[Fault]
    warnings: list[Fault]

    def sound(self) -> Manifest:
        if self.faults:
            raise FaultyManifest(*self.faults)
        return self.manifest


def check_team_file(source: bytes | str) -> Checked:
    """It raises nothing: a file that can't be read has that fault."""
    try:
        manifest = needing_a_team(read_manifest(source))
    except FaultyManifest as error:
        return Checked(Manifest([], error.faults), error.faults, [])
    except TooLarge as error:
        return Checked(Manifest([], [Fault(error.message)]), [Fault(error.message)], [])
    configs = {agent.slug: _config_of(agent) for agent in manifest.agents}
    faults, warnings = [*manifest.faults], [*_agents_warnings(manifest)]
    for one in manifest.agents_and_teams:
        if fold(one.slug) == EVERYONE:
            faults.append(one.document.fault(("metadata", "slug"), why_taken(one.slug)))
    for team in manifest.teams:
        fit = Fit(team, configs)
        faults += [*_undeclared(team, manifest), *fit.faults()]
        warnings += fit.warnings()
    for agent in manifest.agents:
        own = agent.faults(_setting_faults(agent, configs[agent.slug]))
        named = named_tools(agent, configs[agent.slug], manifest)
        faults += [*own, *_besides(own, named.faults())]
        warnings += _besides(own, named.warnings())
    ordered = sorted(dict.fromkeys(warnings), key=lambda warning: warning.line or 0)
    return Checked(manifest, FaultyManifest(*faults).faults, ordered)


def named_tools(agent: Declared, config: AgentConfig, manifest: Manifest, *elsewhere: str) -> NamedTools:
    """`elsewhere` are the messages and delegations of its teams that the file doesn't hold."""
    teams = manifest.teams
    is_known = teams and not manifest.has_unread and not any({"messages", "delegations"} & one.faulty for one in teams)
    names = [name for team in teams for name in (*team.spec.messages, *team.spec.delegations)]
    return NamedTools(agent, config, sources(), [*names, *elsewhere] if is_known else None)


def _besides(known: list[Fault], more: Iterator[Fault]) -> list[Fault]:
    places = {fault.path for fault in known}
    return [fault for fault in more if fault.path not in places]


def _config_of(agent: Declared) -> AgentConfig:
    spec = agent.manifest.spec
    settings = {name: value for name, value in spec if name not in THE_WORKSPACES_OWN}
    settings["mcp_servers"] = [McpServer(**dict(server)) for server in spec.mcp_servers]
    return AgentConfig(name="").model_copy(update=settings | dict(agent.manifest.metadata))


def _setting_faults(agent: Declared, config: AgentConfig) -> Mapping[str, str]:
    """Those that saving it would meet in any workspace."""
    spec = agent.manifest.spec
    faults = contract_faults(config, list(AgentConfig.model_fields))
    faults |= example_faults(config.examples, config.input_form, ())
    if spec.allowed_members and "access" in spec.model_fields_set and dict(spec)["access"] != Access.SPECIFIC:
        faults["allowed_members"] = "Set access to specific, to choose people."
    for place, file in enumerate(agent.manifest.context_files):
        try:
            file.check_encoding()
        except Invalid as refusal:
            faults[f"context_files.{place}"] = " ".join(refusal.fields.values())
    return faults


def _undeclared(team: DeclaredTeam, manifest: Manifest) -> Iterator[Fault]:
    if not team.spec.leader and "leader" not in team.faulty:
        yield team.fault(("leader",), LEADER_REQUIRED)
    slugs = [agent.slug for agent in manifest.agents]
    for path, slug in () if manifest.has_unread else places_of_agents(team):
        if slug not in slugs:
            hint = near_miss(slug, slugs) or " To be checked offline, each of a team's agents must be in its file."
            yield team.fault(path, f"This file declares no agent {slug}.{hint}")


def _agents_warnings(manifest: Manifest) -> Iterator[Fault]:
    members = {slug for team in manifest.teams for slug in team.spec.agents}
    placements = {placement.slug: placement for placement in manifest.placements}
    in_doubt = {field for team in manifest.teams for field in team.faulty}
    for agent in manifest.agents:
        spec, slug = agent.manifest.spec, agent.slug
        if slug not in members:
            if manifest.teams and not manifest.has_unread and all(team.has_all_members for team in manifest.teams):
                yield agent.fault("slug", f"{slug} is in no team of this file.")
            continue
        if not (spec.runtime or slug in placements or "runtime" in agent.faulty or "runtimes" in in_doubt):
            yield agent.fault("runtime", f"{slug} names no runtime, so it keeps its own, or takes the default if new.")
        elif spec.runtime and slug in placements and fold(placements[slug].runtime) != fold(spec.runtime):
            yield agent.fault("runtime", f"This has no effect: the team's runtimes give {slug} another.")
        if dict(spec)["policy"] is None and "policy" not in agent.faulty:
            yield agent.fault("policy", f"{slug} has no policy, so it may use all its tools and declared messages.")
