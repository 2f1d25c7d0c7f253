"""A run's end: its result, the agent's answer, and the runs that the answer starts, in one transaction."""

from typing import Any

from agents.checks import Endless
from crewroom import protocol
from crewroom.actions.cancel import end_run
from crewroom.actions.delivery import deliver, succeed
from crewroom.actions.drafts import draft_faults
from crewroom.actions.outputs import Missed, has_contract, read_result, rules_that_hold, skipped_tools
from crewroom.actions.spending import reason_for_limit
from crewroom.actions.waits import has_asked, is_in_doubt, park, wait_for_quota
from runs.answers import OUTPUT_RETRIES
from runs.models import Run
from runs.states import RunStatus, TriggerKind
from runs.teams.delegations import as_expected, expected_of, has_delegated

_UNEXPLAINED = {
    "failed": "The tool failed without saying why. Look at the transcript, then retry.",
    "cancelled": "The tool ended its turn early. Retry to start it again.",
    "interrupted": "It was cut off, so it may have done part of the work. Check, then retry.",
}
_SILENT = "The tool ended without saying or doing anything. Check that it works and is signed in, then retry."


def finish_run(run: Run, finished: protocol.Finished) -> None:
    answer = finished.answer.strip()
    if run.pledged_usd:  # for a call that was refused: all that it spent has been reported
        run.update(pledged_usd=0)
    if finished.limit:
        end_run(run, RunStatus.FAILED, reason_for_limit(run, finished), limit=finished.limit)
    elif finished.over_quota:
        if not wait_for_quota(run, finished):
            end_run(
                run, RunStatus.FAILED, f"{finished.reason} It has waited {run.quota_waits} times. Check the account."
            )
    elif finished.outcome != "succeeded":
        end_run(run, RunStatus(finished.outcome), finished.reason or _UNEXPLAINED[finished.outcome])
    elif has_asked(run) or is_in_doubt(run):
        park(run, finished)
    elif has_delegated(run):
        park(run, finished, awaits_team=True, reason="Waiting for what it has handed to others in its team.")
    elif not answer and not _did_anything(run):
        end_run(run, RunStatus.FAILED, _SILENT)
    elif skipped := skipped_tools(run):
        end_run(run, RunStatus.FAILED, skipped)
    elif has_contract(run.config) or expected_of(run) is not None:
        _conclude(run, finished, answer)
    else:
        succeed(run, answer)


def _conclude(run: Run, finished: protocol.Finished, answer: str) -> None:
    try:
        result = read_result(run, answer)
        if run.trigger == TriggerKind.BUILD and (faults := draft_faults(run, result.output)):
            raise Missed(faults)
        if (expected := expected_of(run)) is not None and (faults := as_expected(expected, result.answer).faults):
            raise Missed(faults)
    except Endless as endless:
        end_run(run, RunStatus.FAILED, str(endless))
    except Missed as missed:
        misses: dict[str, Any] = {"output_faults": [*run.output_faults, missed.faults], "missed_answer": answer}
        if len(run.output_faults) < OUTPUT_RETRIES:
            park(run, finished, **misses)
        else:
            reason = f"After {OUTPUT_RETRIES} retries its answer still isn't as asked. {' '.join(missed.faults[:3])}"
            end_run(run, RunStatus.FAILED, reason, **misses)
    else:
        result.held_by = rules_that_hold(run, result)
        result.save()
        if result.held_by and not run.is_trial:
            park(run, finished, status=RunStatus.IN_REVIEW, reason=f"Held for review: {'; '.join(result.held_by)}.")
        else:
            deliver(run, result)


def _did_anything(run: Run) -> bool:
    return (
        run.used_token
        or run.revisions.exists()
        or run.events.filter(kind="tool_call", data__status="completed").exists()
    )
