"""Playing one scenario, and holding what came of it against what it expects."""

from collections.abc import Iterator

from agents.models import Team
from agents.teams.proof import Member
from agents.teams.scenarios import Scenario
from agents.teams.script_names import unknown_names
from crewroom.actions.teams.acts import put_in_message
from crewroom.actions.teams.controls import run_team
from crewroom.actions.teams.journal import DELIVERED, REJECTED
from crewroom.actions.writing import rehearsing
from crewroom.cli.verify.player import Player
from crewroom.cli.verify.results import Played, as_text
from crewroom.cli.verify.stage import Stage
from runs.models import Entry, TeamRun
from runs.teams.shared import held_under
from workspace.errors import Problem

WAITING = "waiting"


def play(stage: Stage, team: Team, members: list[Member], scenario: Scenario) -> Played:
    played = Played(scenario.name, faults=list(unknown_names(scenario, team.rules, members)))
    if played.faults:
        return played
    with rehearsing(stage.by):
        try:
            team_run = run_team(by=stage.by, team=team, given=scenario.input)
        except Problem as problem:
            played.faults.append(f"The team can't start with this scenario's input. {problem.message}")
            return played
        for given in scenario.given:
            put_in_message(team_run, sender=given.sender, name=given.message, payload=given.payload, round=given.round)
        player = Player(stage, scenario, played)
        player.play(team_run)
        team_run.refresh_from_db()
        played.outcome = team_run.outcome or WAITING
        played.notes += _notes(team_run)
        played.faults += [*_unmet(scenario, played, team_run), *_unreached(scenario, player)]
    return played


def _unmet(scenario: Scenario, played: Played, team_run: TeamRun) -> Iterator[str]:
    expect, messages = scenario.expect, team_run.journal.filter(kind=Entry.Kind.MESSAGE)
    got = {fate: [call.tool for call in played.calls if call.fate == fate] for fate in ("executed", "refused", "held")}
    got |= {fate: [entry.name for entry in messages if entry.outcome == fate] for fate in (DELIVERED, REJECTED)}
    for key, names in got.items():
        if (expected := getattr(expect, key)) not in (None, names):
            yield f"{key}: expected [{', '.join(expected)}], got [{', '.join(names)}]"
    if expect.outcome not in (None, played.outcome):
        yield f"outcome: expected {expect.outcome}, got {played.outcome}"
    for key, value in (expect.shared or {}).items():
        if (held := held_under(team_run, key).value) != value:
            yield f"shared.{key}: expected {as_text(value)}, got {as_text(held)}"


def _unreached(scenario: Scenario, player: Player) -> Iterator[str]:
    for slug, steps in scenario.model.items():
        if left := player.steps_left[slug]:
            first = f"step {len(steps) - len(left) + 1} ({left[0].call or left[0].kind})"
            why = "it got no further turn" if len(left) < len(steps) else "nothing gave it a turn"
            yield f"model.{slug}: {first} was never reached, since {why}."


def _notes(team_run: TeamRun) -> Iterator[str]:
    for entry in team_run.journal.select_related("agent"):
        who = entry.agent.slug if entry.agent else "a stranger"
        if entry.kind == Entry.Kind.MESSAGE and entry.outcome == REJECTED:
            yield f"- {entry.name} from {who} was rejected. {entry.detail}"
        elif entry.kind in (Entry.Kind.RESULT, Entry.Kind.REPORT) and entry.outcome != "succeeded":
            yield f"- {who}'s turn in round {entry.round} ended as {entry.outcome}. {entry.detail}"
    for turn in team_run.turns.open().select_related("agent", "run"):
        if turn.run and not (turn.run.has_ended or turn.run.awaits_team):
            yield f"- {turn.agent.slug}'s turn is still open. {turn.run.reason}".strip()
    if team_run.outcome:
        yield f"- The team ended as {team_run.outcome} in round {team_run.round}. {team_run.reason}".strip()
