"""Verifying each team of a file. It leaves nothing in the database."""

from dataclasses import replace

from django.db import transaction

from agents.config import AgentConfig
from agents.manifests.declared import DeclaredTeam, Manifest
from agents.manifests.faults import FaultyManifest
from agents.manifests.outcome import Outcome
from agents.models import Team
from agents.teams.proof import Member, prove
from agents.teams.scenarios import Scenario
from crewroom.actions.team_checks import Checked, check_team_file
from crewroom.cli.verify.judging import play
from crewroom.cli.verify.results import Verified
from crewroom.cli.verify.stage import Stage, apply_on, set_stage
from crewroom.integrations.catalogue import sources


def verify_file(source: bytes | str) -> tuple[Checked, list[Verified]]:
    """A file with faults of its own is taken no further."""
    checked = check_team_file(source)
    try:
        return checked, _verify_teams(checked.sound())
    except FaultyManifest as error:
        return replace(checked, faults=error.faults), []


@transaction.atomic
def _verify_teams(manifest: Manifest) -> list[Verified]:
    """Pushes and tasks wait for a commit, so none goes out."""
    stage = set_stage()
    applied = apply_on(stage, manifest)
    teams = zip(manifest.teams, applied.teams, strict=True)
    verified = [_verify(stage, declared, one.team, applied) for declared, one in teams]
    transaction.set_rollback(True)
    return verified


def _verify(stage: Stage, declared: DeclaredTeam, team: Team, applied: Outcome) -> Verified:
    spec, configs = declared.spec, {one.agent.slug: one.agent.accepted_version.config for one in applied.agents}
    members = [_member(slug, configs[slug], spec.scenarios) for slug in spec.agents]
    scenarios = [play(stage, team, members, scenario) for scenario in spec.scenarios]
    return Verified(declared.slug, prove(spec, spec.leader, members), scenarios)


def _member(slug: str, config: AgentConfig, scenarios: list[Scenario]) -> Member:
    effects = {name: sources()[name].effect for name in config.tools if name in sources()}
    return Member(slug, config, effects, [step for scenario in scenarios for step in scenario.model.get(slug, ())])
