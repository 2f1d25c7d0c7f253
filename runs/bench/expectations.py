"""Holding a result against what its case expects."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from agents import checks
from agents.config import AgentConfig
from agents.contract import OutputType
from runs.answers import in_words
from runs.bench.cases import Case
from runs.bench.matching import contains, equals
from workspace.inputs import near_miss
from workspace.text import shorten

WHOLE = "output"  # names an answer that has no fields
LONGEST_STEADY = 80  # characters; a model words longer text differently each time
_OPEN_ENDED = {"allOf", "anyOf", "oneOf", "$ref", "patternProperties", "if"}


class Check(BaseModel, defer_build=True):
    kind: Literal["expect", "contains", "condition"]
    field: str = ""
    holds: bool
    says: str


def judge(case: Case, output: JsonValue, facts: Callable[[], dict[str, Any]]) -> list[Check]:
    made = [_check("expect", field, value, output) for field, value in case.expect.items()]
    made += [_check("contains", field, part, output) for field, part in case.contains.items()]
    outcomes = checks.outcomes(case.conditions, facts()) if case.conditions else []
    for condition, outcome in zip(case.conditions, outcomes, strict=True):
        verdict = f"can't be worked out: {outcome}" if isinstance(outcome, str) else f"is {str(outcome).lower()}"
        made.append(Check(kind="condition", holds=outcome is True, says=f"{shorten(condition, 200)} {verdict}."))
    return made


def fields_of(output: JsonValue) -> dict[str, JsonValue]:
    return output if isinstance(output, dict) else {WHOLE: output}


def steady_values(output: JsonValue) -> dict[str, JsonValue]:
    """Those of a good result that another good one should repeat."""
    fields = fields_of(output).items()
    steady = [(name, value) for name, value in fields if len(in_words(value)) <= LONGEST_STEADY]
    return {name: value for name, value in steady[:100] if name and name == shorten(name, 200)}


def field_names(config: AgentConfig) -> list[str]:
    """Those that its schema names; or the whole, for an answer in words."""
    if (schema := config.output_schema) is None:
        return [WHOLE] if config.output_type == OutputType.ANSWER else []
    named = schema.get("properties")
    return list(dict.fromkeys([*(named if isinstance(named, dict) else ()), *required_fields(config)]))


def required_fields(config: AgentConfig) -> list[str]:
    required = (config.output_schema or {}).get("required")
    return [str(name) for name in required] if isinstance(required, list) else []


def unknown_fields(case: Case, config: AgentConfig) -> Iterator[tuple[str, str]]:
    """Where the case expects something of a field that the agent is not asked for, and why that is wrong."""
    known, schema = field_names(config), config.output_schema or {}
    if not known or _OPEN_ENDED & schema.keys() or schema.get("additionalProperties"):
        return
    for kind, values in (("expect", case.expect), ("contains", case.contains)):
        for field in values:
            if not {field, field.partition(".")[0]} & {*known, WHOLE}:
                hint = near_miss(field, known) or f" It has: {shorten(', '.join(known), 200)}."
                yield f"{kind}.{field}", f"The agent's output has no field {field}.{hint}"


def _check(kind: Literal["expect", "contains"], field: str, wanted: JsonValue, output: JsonValue) -> Check:
    is_there, got = _value_at(output, field)
    holds = equals(wanted, got) if kind == "expect" else contains(got, wanted)
    if not is_there:
        holds &= kind == "expect"
    if holds:
        says = f"{field} {'is' if kind == 'expect' else 'contains'} {_quoted(wanted)}."
    else:
        found = _quoted(got) if is_there else "missing"
        says = f"{field} should {'be' if kind == 'expect' else 'contain'} {_quoted(wanted)}, and is {found}."
    return Check(kind=kind, field=field, holds=holds, says=says)


def _value_at(output: JsonValue, path: str) -> tuple[bool, JsonValue]:
    """`address.city` and `items.0` reach inside."""
    if isinstance(output, dict) and path in output:
        return True, output[path]
    if path == WHOLE:
        return True, output
    for part in path.split("."):
        if isinstance(output, dict) and part in output:
            output = output[part]
        elif isinstance(output, list) and part.isdecimal() and int(part) < len(output):
            output = output[int(part)]
        else:
            return False, None
    return True, output


def _quoted(value: JsonValue) -> str:
    return f"“{shorten(in_words(value), 200)}”"
