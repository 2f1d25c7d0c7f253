"""Where an optimisation stands, and who can ask for one."""

from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel

from agents.models import Agent, Runtime
from runs.bench.comparison import Bench, Comparison, Part
from runs.bench.measures import Mark
from runs.bench.proposals import inputs_named
from runs.bench.verdicts import Gain, Verdict, gain_of
from runs.models import BenchTest, Optimisation


class Stage(StrEnum):
    PROPOSING = "proposing"
    TESTING = "testing"
    READY = "ready"
    ACTIVATED = "activated"
    FAILED = "failed"


class Standing(BaseModel, defer_build=True):
    stage: Stage
    reason: str  # why it failed or waits, or why it can't be activated
    run: UUID  # that proposes
    instructions: str
    reasons: list[str]
    inputs_named: list[str]
    gain: Gain | None = None
    summary: str = ""
    comparison: Comparison | None  # the proposal's results, against the test's
    version: int | None  # that it became


def standing_of(agent: Agent, bench: Bench) -> Standing | None:
    test = bench.test
    optimisation: Optimisation | None = getattr(test, "optimisation", None)
    if not (optimisation and bench.measured[Part.PROPOSING]):
        return None
    [proposing], comparison = bench.measured[Part.PROPOSING], bench.before_and_after()
    if optimisation.activated_as:
        stage, reason = Stage.ACTIVATED, ""
    elif optimisation.problem or proposing.mark in (Mark.FAILED, Mark.UNKNOWN):
        stage, reason = Stage.FAILED, optimisation.problem or proposing.reason
    elif comparison is None:
        stage, reason = Stage.PROPOSING, proposing.reason
    else:
        stage = Stage.TESTING if comparison.verdict == Verdict.PENDING else Stage.READY
        reason = _moved_on(agent, test)
    standing = Standing(
        stage=stage,
        reason=reason,
        run=proposing.run,
        instructions=optimisation.instructions,
        reasons=optimisation.reasons,
        inputs_named=inputs_named(test.version.config, test.cases, optimisation.instructions),
        comparison=comparison,
        version=optimisation.activated_as.number if optimisation.activated_as else None,
    )
    if comparison and comparison.against_totals and comparison.verdict != Verdict.PENDING:
        standing.gain, standing.summary = gain_of(comparison.pairs, comparison.totals, comparison.against_totals)
    return standing


def why_not_optimise(agent: Agent, bench: Bench) -> str:
    if agent.runtime and agent.runtime.kind in (Runtime.Kind.COMMAND, Runtime.Kind.BUILT_IN):
        what = "a command" if agent.runtime.kind == Runtime.Kind.COMMAND else "no language model"
        return (
            f"{agent.name} runs on {what}, so it can't propose instructions. That takes a model API or a coding tool."
        )
    marks = {result.mark for result in bench.measured[Part.TESTED]}
    if Mark.PENDING in marks:
        return "The test hasn't finished. Wait for it."
    if Mark.UNKNOWN in marks:
        return "Some of this test's runs were stopped or cut off. Run it again first."
    return _moved_on(agent, bench.test)


def _moved_on(agent: Agent, test: BenchTest) -> str:
    tested = test.version.config.instructions
    if agent.config.instructions == agent.accepted_version.config.instructions == tested:
        return ""
    return (
        f"{agent.name}'s instructions are no longer those of version {test.version.number}, which was tested, or a "
        "change to them waits for its owner. Test the current version, and optimise from that."
    )
