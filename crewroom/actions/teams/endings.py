"""How a team's run ends: always with a stated outcome, of which its person is told."""

from contextlib import suppress

from django.utils import timezone

from crewroom.actions import events
from crewroom.actions.delivery import post_summary
from crewroom.actions.inbox import notify, tell_of
from crewroom.actions.teams.journal import Journal
from runs.models import Entry, Run, TeamRun, Turn
from runs.states import RunStatus
from runs.teams.sight import sights_of
from runs.teams.words import gaps_in
from workspace.errors import Unauthenticated
from workspace.models import Notification
from workspace.principal import Principal


def sum_up(journal: Journal, leader: Turn) -> None:
    team_run = journal.team_run
    assert leader.run is not None
    team_run.summary = leader.run
    if team_run.issue_id:
        with suppress(Unauthenticated):  # its person has left, and nothing more is written for them
            post_summary(leader.run, about=[team_run.team_id, *team_run.plan.seat_of])
    names = {seat.actor: seat.name for seat in team_run.plan.seats}
    gaps = gaps_in(dict(team_run.turns.values_list("agent", "outcome")), names)
    end(journal, TeamRun.Outcome.INCOMPLETE if gaps else TeamRun.Outcome.DONE, gaps)


def end(journal: Journal, outcome: TeamRun.Outcome, reason: str) -> None:
    team_run = journal.team_run
    team_run.outcome, team_run.reason, team_run.ended_at = outcome, reason, timezone.now()
    journal.add(Entry.Kind.END, outcome=outcome, detail=reason)
    if team_run.status == RunStatus.FAILED:
        _tell_of_failure(team_run)
    next_in_line = Run.objects.filter(issue=team_run.issue_id, team_run__team=team_run.team_id, status=RunStatus.QUEUED)
    for run in next_in_line if team_run.issue_id else ():
        events.wake(run.agent.runtime)


def _tell_of_failure(team_run: TeamRun) -> None:
    kind, team = Notification.Kind.RUN_FAILED, team_run.team
    if team_run.issue:
        notify({team_run.person_id: kind}, actor=team.actor, issue=team_run.issue)
    else:
        page, title = f"team-runs/{team_run.pk}", f"Your run of {team.name}"
        [sight] = sights_of(Principal.of(team_run.person), [team_run])
        tell_of(team_run.person, kind, actor=team.actor, page=page, title=title, detail=sight.reason)
