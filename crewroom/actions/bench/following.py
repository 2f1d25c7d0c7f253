"""What follows from the end of a test's run. Its row says whether that is done, so a wake-up may be lost or doubled."""

import logging
from uuid import UUID

from crewroom.actions import events
from crewroom.actions.bench.optimising import try_proposal
from crewroom.actions.outputs import facts_of
from crewroom.actions.writing import writing
from runs.bench.expectations import judge
from runs.bench.measures import output_of
from runs.models import BenchRun, Result
from runs.states import RunStatus

log = logging.getLogger(__name__)

_FINAL = (RunStatus.SUCCEEDED, RunStatus.FAILED, RunStatus.CANCELLED)  # an interrupted run can come back


def settle_runs(run_id: UUID | None = None) -> None:
    due = BenchRun.objects.filter(is_settled=False, run__status__in=_FINAL)
    for pk in (due.filter(pk=run_id) if run_id else due).values_list("pk", flat=True):
        try:
            for part in due.filter(pk=pk).select_related("run", "test"):
                _settle(part)
        except Exception:  # or one test would hold up the others, and the rest of the sweep
            log.exception("The test's run %s couldn't be settled", pk)


def _settle(part: BenchRun) -> None:
    run, proposes, checks = part.run, part.part == BenchRun.Part.PROPOSING, []
    if run.status == RunStatus.SUCCEEDED and not proposes:
        result = getattr(run, "result", None) or Result(text=run.output)
        checks = judge(part.test.cases[part.place], output_of(run), lambda: facts_of(run, result))
    with writing(run.workspace_id):
        unsettled = BenchRun.objects.filter(pk=part.pk, is_settled=False)
        if unsettled.update(is_settled=True, checks=[check.model_dump() for check in checks]):
            if proposes and run.status == RunStatus.SUCCEEDED:
                try_proposal(part.test, run)
            events.bench_changed(run.agent)
