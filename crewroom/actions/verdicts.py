"""A person accepts, corrects or rejects a result that a review rule holds."""

import json
import re
from typing import Literal

from django.utils import timezone
from pydantic import JsonValue

from agents import checks
from agents.contract import check_nesting
from crewroom.actions import audit
from crewroom.actions.cancel import end_run
from crewroom.actions.delivery import deliver
from crewroom.actions.writing import acting, require_signed_in
from runs.models import Result, Run
from runs.states import RunStatus
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.inputs import MAX_TEXT, Input, Markdown
from workspace.models import Audited
from workspace.principal import Principal
from workspace.text import shorten, without_nul


class Verdict(Input):
    decision: Literal["accept", "correct", "reject"]
    note: Markdown = ""
    output: JsonValue = None  # the correction of an output
    text: Markdown = ""  # or of an answer in words


def review_result(*, by: Principal, run: Run, verdict: Verdict) -> None:
    require_signed_in(by, "review a result")
    # Before the write lock, since a schema can take a second. A held result and its run's schema never change.
    output_json = _corrected_output(_held(by, run), verdict.output) if verdict.decision == "correct" else ""
    with acting(by):
        result = _held(by, run)
        run = result.run
        result.reviewer, result.reviewed_at, result.note = by.actor, timezone.now(), verdict.note.strip()
        if verdict.decision == "reject":
            result.verdict = Result.Verdict.REJECTED
            why = f": {shorten(result.note, 500)}" if result.note else "."
            end_run(run, RunStatus.FAILED, f"{by.actor.name} rejected its result{why}")
        else:
            is_changed = verdict.decision == "correct" and _correct(by, result, verdict, output_json)
            result.verdict = Result.Verdict.CORRECTED if is_changed else Result.Verdict.ACCEPTED
            deliver(run, result)
        result.save()
        audit.record_decision(by, Audited.RESULT_REVIEWED, run, verdict=result.verdict)


def _held(by: Principal, run: Run) -> Result:
    result = Result.objects.within_access_of(by).select_related("run__agent__actor").filter(run=run).first()
    if result is None:
        raise Forbidden(f"Only someone who may run {run.agent.name} can review its results.")
    if result.run.status != RunStatus.IN_REVIEW:
        raise Conflict("This result has already been reviewed, or its run was stopped.")
    return result


def _correct(by: Principal, result: Result, verdict: Verdict, output_json: str) -> bool:
    """Whether anything differs."""
    if not result.output_json:
        return _correct_text(result, verdict.text.strip())
    if not output_json:
        return False
    before, after = result.output, verdict.output
    result.original, result.output_json = result.output_json, output_json
    result.content_json = ""  # the agent wrote that to go with what it had found
    if isinstance(before, dict) and isinstance(after, dict):
        changed = [name for name in after if name not in before or not _alike(before[name], after[name])]
        kept = {name: sources for name, sources in result.sources.items() if name in after}
        result.sources = kept | {name: [{"name": f"Corrected by {by.actor.name}", "seen": True}] for name in changed}
    return True


def _correct_text(result: Result, text: str) -> bool:
    if not text:
        raise Invalid.at("text", "This can't be empty.")
    if text == result.text:
        return False
    result.original, result.text, result.content_json = result.text or result.content_json, text, ""
    return True


def _corrected_output(result: Result, output: JsonValue) -> str:
    """As JSON. Empty if it is no different, or the result is in words."""
    if not result.output_json or _alike(result.output, output):
        return ""
    schema = result.run.config.output_schema
    try:
        text = without_nul(json.dumps(check_nesting(output), ensure_ascii=False, allow_nan=False))
        if len(text) > 2 * MAX_TEXT:
            raise ValueError(f"Use at most {2 * MAX_TEXT:,} characters.")
        faults = [] if schema is None else checks.output_faults(schema, output)
    except (ValueError, checks.Endless) as error:
        faults = [str(error)]
    if faults:
        raise Invalid.of({_place_of(fault, output): fault for fault in reversed(faults)})
    return text


def _place_of(fault: str, output: JsonValue) -> str:
    field = re.split(r"[:.\[]", fault)[0]
    return f"output.{field}" if isinstance(output, dict) and field in output else "output"


def _alike(one: JsonValue, other: JsonValue) -> bool:
    """Python holds true equal to 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
