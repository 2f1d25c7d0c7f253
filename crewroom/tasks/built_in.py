"""The executor for runtimes that the server runs itself. It claims and reports exactly as a daemon does."""

import logging
from uuid import UUID

from django.db.models import QuerySet

from agents.models import Runtime
from crewroom import protocol
from crewroom.actions.claim import claim_for_built_in
from crewroom.actions.reports import record_report
from crewroom.celery import RUN_BUILT_IN, app
from crewroom.tasks.model_api.executor import executor
from crewroom.tasks.scout import investigate
from runs.models import Run
from workspace.precompiled import precompiled

log = logging.getLogger(__name__)


@app.task(name=RUN_BUILT_IN)
def run_built_in(runtime_id: str) -> None:
    for runtime in _runtime(UUID(runtime_id)):
        if runtime.kind == Runtime.Kind.MODEL_API:
            executor.wake(runtime)
            return
        while assignment := claim_for_built_in(runtime):
            report = protocol.Report(lease=assignment.lease, first_seq=1, events=_execute(assignment))
            record_report(report, workspace_id=runtime.workspace_id, daemon_id=None)


@precompiled
def _runtime(runtime_id: UUID) -> QuerySet[Runtime]:
    return Runtime.objects.filter(pk=runtime_id)


def _execute(assignment: protocol.Assignment) -> list[protocol.Event]:
    try:
        return investigate(Run.objects.get(pk=assignment.lease.run))
    except Exception:
        log.exception("Scout failed on run %s", assignment.lease.run)
        return [protocol.Finished(outcome="failed", reason="Scout met an error, which is in the server's log. Retry.")]
