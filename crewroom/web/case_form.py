"""Cases as rows of a form: the agent's own fields, and what is expected of each result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict
from pydantic import JsonValue, ValidationError
from pydantic_core import from_json

from agents.contract import FieldType, FormField
from crewroom.web.input_form import PREFIX, Control, as_text, controls_of, typed_values
from runs.bench.cases import Case
from runs.bench.expectations import WHOLE
from workspace.errors import Invalid
from workspace.inputs import explain


@dataclass(frozen=True)
class CaseRow:
    key: str  # that its controls' names begin with
    name: str
    controls: list[Control]
    text: str  # for an agent with no form
    expected: list[tuple[str, str, str]]  # how, the field, the value
    stale: list[str] = field(default_factory=list)


def row_of(key: str, case: Case, form: Sequence[FormField], files: Mapping[str, str], stale: list[str]) -> CaseRow:
    given = case.input if isinstance(case.input, dict) else {}
    lost = {each.name: None for each in form if each.type == FieldType.FILE and str(given.get(each.name)) not in files}
    controls = controls_of(form, given | lost, files, f"{key}.{PREFIX}")
    by_field = [(how, *pair) for how in ("expect", "contains") for pair in getattr(case, how).items()]
    expected = [(how, name, " ".join(as_text(value).split())) for how, name, value in by_field]
    expected += [("conditions", "", condition) for condition in case.conditions]
    return CaseRow(key, case.name, controls, "" if case.input is None else as_text(case.input), expected, stale)


def cases_posted(post: QueryDict, form: Sequence[FormField]) -> dict[str, Case]:
    """By their rows' keys, without the rows left empty."""
    cases = {key: _case_in(post, key, form) for key in post.getlist("case")}
    return {key: case for key, case in cases.items() if case.name or case.expectations or _is_filled(case.input)}


def at_the_rows(invalid: Invalid, keys: Sequence[str]) -> Invalid:
    """Moves each fault from its case's place in the list to its control."""
    fields: dict[str, str] = {}
    for path, why in invalid.fields.items():
        match path.split(".", 3):
            case ["cases", place, "input", *name]:
                at = ".".join([keys[int(place)], "input", *name])
            case ["cases", place, *_]:
                at = f"{keys[int(place)]}.expected"
            case _:
                at = path
        fields[at] = f"{fields.get(at, '')} {why}".strip()
    return Invalid(invalid.message, fields)


def _case_in(post: QueryDict, key: str, form: Sequence[FormField]) -> Case:
    given = typed_values(post, form, f"{key}.{PREFIX}")
    case: dict[str, Any] = {"name": post.get(f"{key}.name", ""), "expect": {}, "contains": {}, "conditions": []}
    case["input"] = given if form else _from_text(post.get(f"{key}.input", "")) or None
    for how, name, value in zip(*(post.getlist(f"{key}.{part}") for part in ("how", "field", "value")), strict=False):
        name = name.strip()
        if how == "conditions":
            case[how] += [value.replace("\r\n", "\n")] * bool(value.strip())
        elif how in ("expect", "contains") and (name or value.strip()):
            name, wanted, earlier = name or WHOLE, _from_text(value), case[how].get(name or WHOLE)
            if earlier is not None and how == "expect":
                raise Invalid.at(f"{key}.expected", f"{name} is given two values. Keep one.")
            case[how][name] = wanted if earlier is None else [*_as_list(earlier), *_as_list(wanted)]
    try:
        return Case.model_validate(case)
    except ValidationError as error:
        at = {"name": f"{key}.name", "input": f"{key}.input"}
        faults = {at.get(str(fault["loc"][0]), f"{key}.expected"): explain(fault) for fault in error.errors()}
        raise Invalid(" ".join(faults.values()), faults) from None


def _is_filled(given: JsonValue) -> bool:
    return any(value and str(value).strip() for value in (given.values() if isinstance(given, dict) else [given]))


def _as_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else [value]


def _from_text(text: str) -> JsonValue:
    typed = text.replace("\r\n", "\n").strip()
    with suppress(ValueError):
        if typed.startswith(("[", "{")):
            structured: JsonValue = from_json(typed, allow_inf_nan=False)
            return structured
    return typed
