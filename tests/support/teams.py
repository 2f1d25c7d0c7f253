"""Teams, driven by hand through the real actions and the real toolbox."""

from agents.teams.forms import NewTeam
from crewroom.actions.teams.changes import create_team
from crewroom.actions.teams.rounds import advance
from crewroom.protocol import Started
from crewroom.tools.toolbox import Toolbox
from runs.models import TeamRun
from tests.support.cast import at_work, run_of


def make_team(by, leader, *members, name="Desk", **fields):
    seats = [{"member": member.pk, "role": f"Does what {member.name} does"} for member in members]
    return create_team(by=by, new=NewTeam(name=name, leader=leader.pk, members=seats, **fields))


def call(work, tool, **arguments):
    return Toolbox(at_work(work)).call_own(tool, arguments)


def end_turn(computer, work, answer="Done.", **fields):
    """And does what the team's wake-up would."""
    run = computer.finish(work, answer, **fields)
    advance(run.team_run_id)
    return run_of(work)


def start_all(computer):
    """Every turn that can start now, by its agent's slug."""
    works = {}
    while work := computer.claim():
        computer.report(work, Started())
        works[run_of(work).agent.slug] = work
    return works


def state_of(team_run):
    return TeamRun.objects.with_status().get(pk=team_run.pk)


def journal_of(team_run, *kinds):
    entries = team_run.journal.filter(kind__in=kinds) if kinds else team_run.journal
    fields = ("round", "kind", "agent__slug", "recipient__slug", "name", "outcome", "value")
    return list(entries.values_list(*fields))
