"""What a restored database can't know: what became of its runs after the backup was made."""

from datetime import datetime

from agents.models import Daemon
from crewroom.actions import audit
from crewroom.actions.cancel import cancel_runs, end_run
from crewroom.actions.writing import writing
from runs.models import Run
from runs.states import UNDER_WAY, RunStatus
from workspace.bulk import refresh_statistics
from workspace.models import Audited, Workspace

_CUT = "Crewroom was restored from a backup that was made while this ran, so it may have done some or all of the work."
_CANCELLED = "Cancelled when Crewroom was restored from a backup, since it may have run after that was made."


def settle_after_restore(*, made_at: datetime, cancel_pending: bool) -> tuple[int, int]:
    """Returns how many runs it interrupted, and how many were queued or parked.

    No lease is kept, even by a run that hadn't reported: it may have begun since, and must not be handed out again.
    """
    interrupted = pending = 0
    Daemon.objects.update(connection="")
    for workspace_id in list(Workspace.objects.values_list("pk", flat=True)):
        with writing(workspace_id):
            runs = Run.objects.filter(workspace=workspace_id)
            runs.filter(status=RunStatus.INTERRUPTED).update(lease_expires_at=None, token_digest="")
            for run in runs.leased():
                end_run(run, RunStatus.INTERRUPTED, f"{_CUT}{'' if run.team_run_id else ' Check, then retry.'}")
                interrupted += 1
            yet_to_go = runs.filter(status__in=(RunStatus.QUEUED, *UNDER_WAY))
            pending += yet_to_go.count()
            if cancel_pending:
                cancel_runs(yet_to_go, _CANCELLED)
    audit.record_everywhere(Audited.RESTORED, made_on=f"{made_at.day} {made_at:%b %Y, %H:%M:%S} UTC")
    refresh_statistics()
    return interrupted, pending
