"""The sweeper's part: members who are late or absent, and steps whose wake-up was lost."""

from django.utils import timezone

from crewroom.actions import events
from crewroom.actions.cancel import cancel_runs, end_run, tell_to_stop
from crewroom.actions.teams.turns import due_from_now
from crewroom.actions.waits import is_in_doubt
from crewroom.actions.writing import writing
from runs.models import Run, TeamRun, Turn
from runs.models.teams import held_up, in_doubt
from runs.reasons import reason_of
from runs.states import RunStatus
from runs.teams.standing import due_for_a_step
from workspace.text import counted


def sweep_teams(*, keep_time: bool = True) -> None:
    if not TeamRun.objects.unfinished().exists():
        return
    if keep_time:
        _keep_time()
    for team_run_id in due_for_a_step().values_list("pk", flat=True):
        events.wake_team(team_run_id)


def restart_clocks() -> None:
    """No member could work while the server was down. The next sweep gives each its time anew."""
    Turn.objects.open().exclude(due_at=None).update(due_at=None)


def _keep_time() -> None:
    """A turn's time begins anew after a wait for a person. The first has no limit, so that no request is lost."""
    turns = Turn.objects.open().select_related("team_run")
    at_work = turns.filter(run__status__in=(RunStatus.QUEUED, RunStatus.RUNNING))
    waiting, going_again = turns.filter(held_up()).exclude(due_at=None), at_work.filter(due_at=None, number__gt=1)
    overdue = at_work.filter(due_at__lt=timezone.now())
    answered_since = turns.filter(~in_doubt(), was_overdue=True, run__status=RunStatus.INTERRUPTED)
    due = waiting | going_again | overdue | answered_since
    for workspace_id in set(due.values_list("team_run__workspace", flat=True)):
        with writing(workspace_id):
            waiting.filter(team_run__workspace=workspace_id).update(due_at=None)
            for turn in going_again.filter(team_run__workspace=workspace_id):
                turns.filter(pk=turn.pk).update(due_at=due_from_now(turn.team_run))
            for turn in (overdue | answered_since).filter(team_run__workspace=workspace_id):
                _give_up_on(turn)


def _give_up_on(turn: Turn) -> None:
    runs = Run.objects.filter(turn=turn)
    run, waited = runs.for_cards().get(), counted(turn.team_run.plan.rules.limits.max_wait_minutes, "minute")
    cause = f" Its run said: {reason_of(run)}" if run.status == RunStatus.QUEUED else ""
    Turn.objects.filter(pk=turn.pk).update(was_overdue=True)
    reason = f"Its team waited {waited} for it to {'finish' if run.started_at else 'start'}.{cause}"
    if run.status == RunStatus.INTERRUPTED:
        end_run(run, RunStatus.CANCELLED, reason)
    elif run.status == RunStatus.RUNNING and is_in_doubt(run):
        tell_to_stop(run)
        end_run(run, RunStatus.INTERRUPTED, reason)
    else:
        cancel_runs(runs, reason)
