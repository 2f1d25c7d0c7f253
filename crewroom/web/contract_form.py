"""The part of an agent's form that sets its input, output and tools."""

import json
from typing import Any

from django.http import QueryDict
from pydantic_core import from_json

from agents.config import AgentConfig
from agents.contract import FieldType, OutputType
from crewroom.tools.catalogue import catalogue_of
from workspace.errors import Invalid
from workspace.principal import Principal


def contract_context(by: Principal, config: AgentConfig) -> dict[str, Any]:
    catalogue, schema = catalogue_of(by.workspace_id), config.output_schema
    listed = {entry.name for entry in catalogue}
    return {
        "field_types": FieldType.choices,
        "examples": [(one, json.dumps(one.input), one.fault(config.input_form)) for one in config.examples],
        "output_types": OutputType.choices,
        "schema_text": "" if schema is None else json.dumps(schema, ensure_ascii=False, indent=2),
        "catalogue": [entry for entry in catalogue if not entry.in_tracker or entry.name in config.required_tool_calls],
        "other_tools": " ".join(name for name in config.tools if name not in listed),
        "other_required": " ".join(name for name in config.required_tool_calls if name not in listed),
        "kept_tools": [entry.name for entry in catalogue if entry.in_tracker and entry.name in config.tools],
    }


def read_contract(form: QueryDict, opened: AgentConfig) -> dict[str, Any]:
    rules = zip(form.getlist("rule_name"), form.getlist("rule_when"), strict=False)
    return _examples(form) | {
        "input_form": [field for row in form.getlist("form_field") if (field := _field(form, row))],
        "output_schema": form.get("output_schema", "").strip() or None,
        "review_rules": [{"name": name, "when": _lines(when)} for name, when in rules if (name + when).strip()],
        "tools": _names(form, "tools", opened.tools),
        "required_tool_calls": _names(form, "required_tool_calls", opened.required_tool_calls),
    }


def _examples(form: QueryDict) -> dict[str, Any]:
    """A form that doesn't show them leaves them as they are."""
    rows = zip(form.getlist("example_name"), form.getlist("example_input"), strict=False)
    examples = [{"name": name, "input": _json(text, "examples")} for name, text in rows]
    return {"examples": examples} if "shows_examples" in form else {}


def _field(form: QueryDict, row: str) -> dict[str, Any] | None:
    field: dict[str, Any] = {name: form.get(f"{row}.{name}", "").strip() for name in ("name", "label", "help")}
    if not any(field.values()):
        return None
    kind = form.get(f"{row}.type")
    options = form.get(f"{row}.options", "").splitlines() if kind == FieldType.ENUM else []
    return field | {"type": kind, "required": f"{row}.required" in form, "options": list(filter(str.strip, options))}


def _json(text: str, setting: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False) if text.strip() else None
    except ValueError as error:
        raise Invalid.at(setting, f"This is not valid JSON: {error}.") from None


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n")


def _names(form: QueryDict, setting: str, before: list[str]) -> list[str]:
    """In the order that they had, so that an untouched form changes nothing."""
    chosen = " ".join(form.getlist(setting)).replace(",", " ").split()
    return [*(name for name in before if name in chosen), *chosen]
