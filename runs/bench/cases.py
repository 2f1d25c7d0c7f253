"""What a test is given: inputs, each with what is expected of its result."""

from typing import Annotated, Self
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from agents.contract import MAX_CONDITION, Line, check_nesting, storable_json
from workspace.inputs import BlankIsNone, Filled, Input, Name, Storable

FEWEST_CASES, MOST_CASES = 3, 10
MOST_SETS = 50  # of one agent
MAX_EXPECTED = 20_000  # characters of JSON
MAX_VALUES = 500  # in those, since lists are matched in any order


def _count(value: JsonValue) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count, inner))


def _few_enough(values: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if _count(values) > MAX_VALUES:
        raise ValueError(f"Expect at most {MAX_VALUES} values.")
    return values


def _none_empty(values: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for field, part in values.items():
        if part in (None, [], {}) or not str(part).strip():
            raise ValueError(f"Say what {field} should contain.")
    return values


def _a_test_of_them[T](given: T) -> T:
    if isinstance(given, list) and not FEWEST_CASES <= len(given) <= MOST_CASES:
        raise ValueError(f"A test takes {FEWEST_CASES} to {MOST_CASES} inputs, and this has {len(given):,}.")
    return given


Given = Annotated[JsonValue, BeforeValidator(check_nesting)]
ByField = Annotated[
    dict[Annotated[Line, Filled], Given],
    Field(max_length=100),
    AfterValidator(_few_enough),
    storable_json("What is expected", MAX_EXPECTED),
]
Condition = Annotated[str, Field(max_length=MAX_CONDITION), Storable, Filled]
VersionNumber = Annotated[Annotated[int, Field(ge=1, lt=2**31)] | None, BlankIsNone]


class Case(Input):
    name: Line = ""
    input: Given = None
    expect: ByField = Field({}, description="For a field of the output, the value that it should equal.")
    contains: Annotated[ByField, AfterValidator(_none_empty)] = {}
    conditions: Annotated[list[Condition], Field(max_length=20)] = []  # CEL

    @property
    def expectations(self) -> int:
        return len(self.expect) + len(self.contains) + len(self.conditions)


Cases = Annotated[list[Case], BeforeValidator(_a_test_of_them)]


class NewTest(Input):
    inputs: Annotated[list[Given], BeforeValidator(_a_test_of_them)] | None = None
    cases: Cases | None = Field(None, description="In place of inputs: each with what is expected of it.")
    set: Name | None = Field(None, description="In place of inputs: a saved set's name or id.")
    version: VersionNumber = Field(None, description="By default, the one that runs use.")
    against: VersionNumber = None

    @model_validator(mode="after")
    def check_one_source(self) -> Self:
        if sum(given is not None for given in (self.inputs, self.cases, self.set)) != 1:
            raise ValueError(f"Give just one of inputs ({FEWEST_CASES} to {MOST_CASES}), cases and set.")
        return self


class NewSet(Input):
    name: Name
    cases: Cases


class SetChanges(Input):
    name: Name | None = None
    cases: Cases | None = None
    revision: VersionNumber = Field(None, description="The one that was read. If the set has changed since, 409.")


class GoodResult(Input):
    run: UUID


def stored(cases: list[Case]) -> list[JsonValue]:
    return [case.model_dump(mode="json", exclude_defaults=True) for case in cases]
