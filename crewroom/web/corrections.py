"""The form in which a reviewer corrects an output, with a control for each of its fields."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from django.http import QueryDict
from pydantic import JsonValue
from pydantic_core import from_json

from runs.models import Result
from workspace.errors import Invalid


@dataclass(frozen=True)
class Control:
    name: str | None  # None for an output that has no fields
    kind: Literal["text", "lines", "json"]
    typed: str
    options: list[str] = field(default_factory=list)
    is_required: bool = False

    def read(self, typed: str) -> JsonValue:
        if self.kind == "lines":
            return [line.strip() for line in typed.split("\n") if line.strip()]
        value: JsonValue = from_json(typed, allow_inf_nan=False) if self.kind == "json" else typed.strip()
        return value


def controls_for(result: Result) -> list[Control]:
    """For the fields that the output has, and then those that only its schema has."""
    output, schema = result.output, result.run.config.output_schema or {}
    declared, required = schema.get("properties"), schema.get("required")
    if not (isinstance(output, dict) and output):
        return [Control(None, "json", _as_json(output))]
    rules: dict[str, Any] = declared if isinstance(declared, dict) else {}
    names = dict.fromkeys([*output, *rules])
    controls = [_control(name, output, rules[name] if isinstance(rules.get(name), dict) else {}) for name in names]
    return [replace(each, is_required=isinstance(required, list) and each.name in required) for each in controls]


def at_their_controls(faults: dict[str, str], controls: list[Control]) -> dict[str, str]:
    places = {f"output.{control.name}": f"value{place}" for place, control in enumerate(controls)}
    return {places.get(field, field): why for field, why in faults.items()}


def corrected(form: QueryDict, controls: list[Control], before: Any) -> JsonValue:
    """A field that is emptied is left out, but a list becomes an empty one."""
    fields: dict[str | None, JsonValue] = {}
    faults = {}
    for place, control in enumerate(controls):
        typed = form.get(f"value{place}", control.typed).replace("\r\n", "\n")
        was_there = control.name is not None and control.name in before
        try:
            if was_there and typed == control.typed.replace("\r\n", "\n"):
                fields[control.name] = before[control.name]
            elif typed.strip() or (was_there and control.kind == "lines"):
                fields[control.name] = control.read(typed)
        except ValueError as error:
            faults[f"value{place}"] = f"This is not valid JSON: {error}."
    if faults:
        raise Invalid.of(faults)
    return fields.get(None) if controls[0].name is None else {str(name): value for name, value in fields.items()}


def _control(name: str, output: dict[str, JsonValue], rule: dict[str, Any]) -> Control:
    value, options = output.get(name), [option for option in rule.get("enum", []) if isinstance(option, str)]
    if isinstance(value, str) or (name not in output and (options or rule.get("type") == "string")):
        return Control(name, "text", str(value or ""), options)
    if (
        isinstance(value, list)
        and value
        and all(isinstance(item, str) and len(item.splitlines()) == 1 for item in value)
    ):
        return Control(name, "lines", "\n".join(map(str, value)))
    if not value and rule.get("type") == "array" and rule.get("items") == {"type": "string"}:
        return Control(name, "lines", "")
    return Control(name, "json", _as_json(value) if name in output else "")


def _as_json(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
