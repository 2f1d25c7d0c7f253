"""A test's runs, case by case and side by side."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import F
from pydantic import BaseModel, JsonValue

from runs.bench.expectations import fields_of, required_fields
from runs.bench.matching import equals
from runs.bench.measures import Mark, Measured, Totals, add_up, mark_of, measure
from runs.bench.verdicts import Pair, Verdict, has_regressed, verdict_on
from runs.models import BenchRun, BenchTest, Run
from runs.states import RunStatus

Part = BenchRun.Part
LONGEST_MATCHED = 2000  # characters


class Compared(BaseModel, defer_build=True):
    name: str
    input: JsonValue
    result: Measured
    against: Measured | None
    differing: list[str]  # fields of the output
    has_regressed: bool


class Comparison(BaseModel, defer_build=True):
    verdict: Verdict
    summary: str
    totals: Totals
    against_totals: Totals | None
    cases: list[Compared]

    @property
    def pairs(self) -> list[Pair]:
        return [(case.result.mark, case.against.mark if case.against else None) for case in self.cases]


class Bench:
    """Reads all the runs of one test."""

    def __init__(self, test: BenchTest) -> None:
        self.test = test
        runs = Run.objects.filter(on_bench__test=test).for_cards().select_related("on_bench", "result")
        tested, against = (required_fields(version.config) for version in (test.version, test.against or test.version))
        self.runs, self.measured = defaultdict[str, list[Run]](list), defaultdict[str, list[Measured]](list)
        for run in runs.defer("overlay").annotate(missed=F("missed_answer")).order_by("on_bench__place"):
            part = run.on_bench
            self.runs[part.part].append(run)
            required = against if part.part == Part.AGAINST else tested
            self.measured[part.part].append(measure(part, run, required, run.missed))

    def comparison(self) -> Comparison:
        return self._compare(Part.TESTED, Part.AGAINST, _name_of_against(self.test))

    def before_and_after(self) -> Comparison | None:
        if not self.measured[Part.PROPOSED]:
            return None
        return self._compare(Part.PROPOSED, Part.TESTED, f"version {self.test.version.number}")

    def _compare(self, own: str, other: str, against: str) -> Comparison:
        results, others = self.measured[own], self.measured[other]
        cases = []
        for place, (case, result) in enumerate(zip(self.test.cases, results, strict=True)):
            beside = others[place] if others else None
            cases.append(
                Compared(
                    name=case.name or self.runs[own][place].input_in_short or f"Input {place + 1}",
                    input=case.input,
                    result=result,
                    against=beside,
                    differing=_differing(result, beside),
                    has_regressed=has_regressed(result.mark, beside.mark if beside else None),
                )
            )
        pairs = [(case.result.mark, case.against.mark if case.against else None) for case in cases]
        answered = any(result.status == RunStatus.SUCCEEDED for result in results)
        verdict, summary = verdict_on(pairs, any_answered=answered, against=against)
        totals = {"totals": add_up(results), "against_totals": add_up(others) if others else None}
        return Comparison(verdict=verdict, summary=summary, cases=cases, **totals)


def verdicts_on(tests: Sequence[BenchTest]) -> list[tuple[Verdict, str]]:
    """For a list, in one query and without the outputs."""
    marks, answered = defaultdict[tuple[UUID, str], list[Mark]](list), set()
    parts = BenchRun.objects.filter(test__in=tests, part__in=(Part.TESTED, Part.AGAINST)).order_by("place")
    for test, part, status, is_settled, checks in parts.values_list(
        "test", "part", "run__status", "is_settled", "checks"
    ):
        marks[test, part].append(mark_of(status, is_settled, checks))
        if part == Part.TESTED and status == RunStatus.SUCCEEDED:
            answered.add(test)
    verdicts = []
    for row in tests:
        own, others = marks[row.pk, Part.TESTED], marks[row.pk, Part.AGAINST]
        pairs = [(mark, others[place] if others else None) for place, mark in enumerate(own)]
        verdicts.append(verdict_on(pairs, any_answered=row.pk in answered, against=_name_of_against(row)))
    return verdicts


def _name_of_against(test: BenchTest) -> str:
    return f"version {test.against.number}" if test.against else ""


def _differing(result: Measured, other: Measured | None) -> list[str]:
    if not (other and result.status == other.status == RunStatus.SUCCEEDED):
        return []
    own, others = fields_of(result.output), fields_of(other.output)
    return [name for name in own | others if not _alike(own.get(name), others.get(name))]


def _alike(one: JsonValue, other: JsonValue) -> bool:
    """Long values count as they are written: matching lists in any order takes quadratic time."""
    return one == other or (len(str(one)) < LONGEST_MATCHED and equals(one, other))
