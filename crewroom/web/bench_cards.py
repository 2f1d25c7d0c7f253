"""A test, as its page lays it out."""

from dataclasses import dataclass

from pydantic import JsonValue

from agents.models import Agent
from crewroom.actions.bench.sets import may_keep, place_in
from crewroom.web.diffs import compare
from runs.answers import in_words
from runs.bench.comparison import Bench, Compared, Comparison
from runs.bench.expectations import fields_of, steady_values
from runs.bench.matching import equals
from runs.bench.measures import Measured, Totals
from runs.bench.optimisations import standing_of, why_not_optimise
from runs.models import BenchTest
from runs.states import RunStatus
from workspace.models import Attachment
from workspace.principal import Principal
from workspace.text import shorten

MOST_FIELDS, MOST_ITEMS, LONGEST = 40, 6, 400  # the run's own page has the rest


@dataclass(frozen=True)
class Value:
    lines: list[str]
    is_list: bool
    confirmed: list[str]
    unconfirmed: list[str]


@dataclass(frozen=True)
class Row:
    field: str
    values: list[Value | None]  # one for each side
    differs: bool


@dataclass(frozen=True)
class Side:
    label: str
    result: Measured
    can_be_expected: bool
    is_expected: bool


@dataclass(frozen=True)
class Card:
    case: Compared
    given: list[tuple[str, str]]
    sides: list[Side]
    rows: list[Row]


@dataclass(frozen=True)
class Table:
    totals: list[tuple[str, Totals]]
    cards: list[Card]


class BenchPage:
    def __init__(self, by: Principal, agent: Agent, test: BenchTest) -> None:
        self._test, bench = test, Bench(test)
        self.comparison, self.standing = bench.comparison(), standing_of(agent, bench)
        self.may_run = not agent.archived and Agent.objects.runnable_by(by.member).filter(pk=agent.pk).exists()
        self.is_owner = agent.owner_id == by.member.pk
        self.may_keep = may_keep(by, agent, test.case_set)
        self.why_not_optimise = why_not_optimise(agent, bench)
        self.is_under_way = any(not run.has_ended for runs in bench.runs.values() for run in runs)
        files = Attachment.objects.filter(runs__on_bench__test=test).values_list("uid", "name")
        self._files = {str(uid): name for uid, name in files}
        tested = f"Version {test.version.number}"
        self.table = self._table(self.comparison, f"Version {test.against.number}" if test.against else "", tested)
        if self.standing:
            self.diff = compare(test.version.config.instructions, self.standing.instructions)
            self.proposed = self.standing.comparison and self._table(self.standing.comparison, tested, "Proposed")

    def _table(self, comparison: Comparison, before: str, after: str) -> Table:
        totals = [(before, comparison.against_totals)] if comparison.against_totals else []
        cards = []
        for place, case in enumerate(comparison.cases):
            results = [(before, case.against), (after, case.result)]
            sides = [self._side(label, result, place) for label, result in results if result]
            cards.append(Card(case, self._given(case.input), sides, _rows([side.result for side in sides], case)))
        return Table([*totals, (after, comparison.totals)], cards)

    def _side(self, label: str, result: Measured, place: int) -> Side:
        saved, values = self._test.case_set, steady_values(result.output) if _has_answered(result) else {}
        found = place_in(saved, self._test, place) if saved else None
        expected = saved.cases[found].expect if saved and found is not None else {}
        is_expected = all(name in expected and equals(expected[name], value) for name, value in values.items())
        return Side(label, result, self.may_keep and not is_expected, bool(values) and is_expected)

    def _given(self, given: JsonValue) -> list[tuple[str, str]]:
        titles = {field.name: field.title for field in self._test.version.config.input_form}
        values = given if isinstance(given, dict) else {} if given is None else {"Input": given}
        return [
            (titles.get(name, name), self._files.get(str(value)) or shorten(in_words(value), 120))
            for name, value in list(values.items())[:MOST_FIELDS]
        ]


def _has_answered(result: Measured) -> bool:
    return result.status == RunStatus.SUCCEEDED


def _rows(results: list[Measured], case: Compared) -> list[Row]:
    outputs = [fields_of(result.output) if _has_answered(result) else {} for result in results]
    names = list(dict.fromkeys(name for output in reversed(outputs) for name in output))[:MOST_FIELDS]
    sides = list(zip(results, outputs, strict=True))
    return [
        Row(
            name,
            [
                _value(output[name], result.sources.get(name, [])) if name in output else None
                for result, output in sides
            ],
            name in case.differing,
        )
        for name in names
    ]


def _value(value: JsonValue, sources: list[dict[str, JsonValue]]) -> Value:
    items = value if isinstance(value, list) and value else [value]
    more = [f"and {len(items) - MOST_ITEMS:,} more"] * (len(items) > MOST_ITEMS)
    return Value(
        lines=[*(shorten(in_words(item), LONGEST) for item in items[:MOST_ITEMS]), *more],
        is_list=isinstance(value, list) and bool(value),
        confirmed=[shorten(str(source["name"]), 80) for source in sources if source["seen"]],
        unconfirmed=[shorten(str(source["name"]), 80) for source in sources if not source["seen"]],
    )
