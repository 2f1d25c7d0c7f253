"""What one run of a test shows, and what a version's runs add up to."""

from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from statistics import median
from uuid import UUID

from pydantic import BaseModel, JsonValue

from runs.answers import OUTPUT_RETRIES, json_in
from runs.bench.expectations import Check, fields_of
from runs.models import BenchRun, Result, Run
from runs.reasons import obstacle_to, reason_of
from runs.states import RunStatus


class Mark(StrEnum):
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it was stopped or cut off


class Measured(BaseModel, defer_build=True):
    run: UUID
    status: RunStatus
    reason: str
    mark: Mark
    is_stuck: bool  # until a person answers, or mends its runtime
    output: JsonValue
    checks: list[Check]
    required: dict[str, bool]  # whether each is in its last answer
    retries: int
    sources: dict[str, list[dict[str, JsonValue]]]
    sourced: list[str]  # the fields with a confirmed source
    held_by: list[str]  # the review rules that would have held it
    cost_eur: float | None
    cost_is_an_estimate: bool
    seconds: float | None

    @property
    def present(self) -> int:
        return sum(self.required.values())

    @property
    def field_count(self) -> int:
        return len(self.output) if isinstance(self.output, dict) else 0

    @property
    def misses(self) -> list[str]:
        return [check.says for check in self.checks if not check.holds]


class Totals(BaseModel, defer_build=True):
    cases: int
    passed: int
    required: int
    present: int
    retries: int
    fields: int
    sourced: int
    held: int
    cost_eur: float | None  # unknown if any run's is
    cost_is_an_estimate: bool
    median_seconds: float | None


def mark_of(status: str, is_settled: bool, checks: list[dict[str, JsonValue]]) -> Mark:
    if status == RunStatus.SUCCEEDED and is_settled:
        return Mark.PASSED if all(check["holds"] for check in checks) else Mark.FAILED
    if status == RunStatus.FAILED:
        return Mark.FAILED
    return Mark.UNKNOWN if status in (RunStatus.CANCELLED, RunStatus.INTERRUPTED) else Mark.PENDING


def output_of(run: Run) -> JsonValue:
    return run.output_value if run.status == RunStatus.SUCCEEDED else None


def measure(part: BenchRun, run: Run, required: Sequence[str], missed_answer: str) -> Measured:
    """Takes a run from `for_cards()`, with its result."""
    output, result = output_of(run), getattr(run, "result", None) or Result()
    last_answer = output
    if run.status == RunStatus.FAILED:
        with suppress(ValueError):
            last_answer = json_in(missed_answer)
    waits_for_a_person = run.status == RunStatus.WAITING and not run.resume_at
    return Measured(
        run=run.pk,
        status=RunStatus(run.status),
        reason=reason_of(run),
        mark=mark_of(run.status, part.is_settled, part.checks),
        is_stuck=waits_for_a_person or (run.status == RunStatus.QUEUED and bool(obstacle_to(run.agent))),
        output=output,
        checks=part.checks,
        required={name: fields_of(last_answer).get(name) not in (None, "") for name in required},
        retries=min(len(run.output_faults), OUTPUT_RETRIES),
        sources=result.sources,
        sourced=sorted(field for field, named in result.sources.items() if any(source["seen"] for source in named)),
        held_by=result.held_by,
        cost_eur=run.cost_eur,
        cost_is_an_estimate=run.cost_is_an_estimate,
        seconds=_seconds(run),
    )


def add_up(runs: Sequence[Measured]) -> Totals:
    ended = [run for run in runs if run.mark != Mark.PENDING]
    costs = [run.cost_eur for run in ended if run.cost_eur is not None]
    times = [run.seconds for run in ended if run.seconds is not None]
    return Totals(
        cases=len(runs),
        passed=sum(run.mark == Mark.PASSED for run in runs),
        required=sum(len(run.required) for run in ended),
        present=sum(run.present for run in ended),
        retries=sum(run.retries for run in runs),
        fields=sum(run.field_count for run in ended),
        sourced=sum(len(run.sourced) for run in ended),
        held=sum(bool(run.held_by) for run in runs),
        cost_eur=sum(costs) if costs and len(costs) == len(ended) else None,
        cost_is_an_estimate=any(run.cost_is_an_estimate for run in runs),
        median_seconds=median(times) if times else None,
    )


def _seconds(run: Run) -> float | None:
    """Without the time that it was queued or parked."""
    if not (run.claimed_at and run.finished_at):
        return None
    last_turn = 0 if run.parked_at else (run.finished_at - run.claimed_at).total_seconds()
    return round(run.before.seconds + last_turn, 2)
