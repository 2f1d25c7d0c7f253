"""A run's input and result, field by field, and the review of one that is held."""

import json
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import JsonValue
from pydantic_core import from_json

from crewroom.actions.verdicts import Verdict, review_result
from crewroom.web.pages import done, in_workspace, posted, show
from runs.answers import in_words
from runs.models import Result, Run
from runs.states import RunStatus
from workspace.errors import Conflict, Invalid
from workspace.models import Attachment
from workspace.principal import Principal
from workspace.text import shorten

MOST_ITEMS = 50  # of a list; the download has the rest


@dataclass(frozen=True)
class ShownField:
    name: str
    lines: list[str]
    is_list: bool = False
    sources: list[dict[str, Any]] | None = None
    was: str | None = None  # before a correction
    file: Attachment | None = None


@dataclass(frozen=True)
class Control:
    """For correcting one field."""

    name: str | None  # None for an output that has no fields
    typed: str
    is_json: bool
    options: list[str]


def input_fields(run: Run) -> list[ShownField]:
    if not isinstance(run.input, dict):
        return [] if run.input is None else [ShownField("Input", [in_words(run.input)])]
    titles = {field.name: field.title for field in run.config.input_form}
    files = {str(file.uid): file for file in run.input_files.all()}
    return [
        ShownField(titles.get(name) or name, [in_words(value)], file=files.get(str(value)))
        for name, value in run.input.items()
    ]


def output_fields(result: Result) -> list[ShownField]:
    if not result.output_json:
        return []
    fields = _by_name(result.output)
    before = _by_name(json.loads(result.original)) if result.original else fields
    return [
        ShownField(
            name,
            _lines(value),
            is_list=isinstance(value, list) and bool(value),
            sources=result.sources.get(name),
            was=None if before.get(name) == value else shorten(in_words(before.get(name)), 300),
        )
        for name, value in fields.items()
    ]


def _by_name(output: JsonValue) -> dict[str, JsonValue]:
    return output if isinstance(output, dict) else {"Output": output}


def _lines(value: JsonValue) -> list[str]:
    items = value if isinstance(value, list) and value else [value]
    more = [f"and {len(items) - MOST_ITEMS:,} more"] * (len(items) > MOST_ITEMS)
    return [*map(in_words, items[:MOST_ITEMS]), *more]


@in_workspace("GET", "POST")
def review(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    result = get_object_or_404(Result.objects.visible_to(by).select_related("run__agent__actor"), run=id)
    controls = _controls(result) if result.output_json else []
    if request.method == "GET":
        if result.run.status != RunStatus.IN_REVIEW:
            raise Conflict("This result is not waiting for a review.")
        template = "runs/reject.html" if "reject" in request.GET else "runs/correct.html"
        return show(request, by, template, result=result, controls=controls)
    is_corrected = controls and request.POST.get("decision") == "correct"
    verdict = posted(
        request, Verdict, output=_corrected(request.POST, controls, result.output) if is_corrected else None
    )
    review_result(by=by, run=result.run, verdict=verdict)
    return done("approvals", f"run:{id}", toast="Rejected." if verdict.decision == "reject" else "Delivered.")


def _controls(result: Result) -> list[Control]:
    output, schema = result.output, result.run.config.output_schema or {}
    if not isinstance(output, dict):
        return [Control(None, _as_json(output), is_json=True, options=[])]
    declared = schema.get("properties")
    properties: dict[str, Any] = declared if isinstance(declared, dict) else {}
    controls = []
    for name in dict.fromkeys([*output, *properties]):
        rule = properties[name] if isinstance(properties.get(name), dict) else {}
        is_text = isinstance(output[name], str) if name in output else rule.get("type") == "string"
        typed = "" if name not in output else str(output[name]) if is_text else _as_json(output[name])
        options = [option for option in rule.get("enum", []) if isinstance(option, str)] if is_text else []
        controls.append(Control(name, typed, is_json=not is_text, options=options))
    return controls


def _as_json(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _corrected(form: QueryDict, controls: list[Control], before: Any) -> JsonValue:
    """A field that is emptied is left out."""
    fields: dict[str | None, JsonValue] = {}
    faults = {}
    for place, control in enumerate(controls):
        typed = form.get(f"value{place}", control.typed).replace("\r\n", "\n")
        try:
            if control.name is not None and control.name in before and typed == control.typed.replace("\r\n", "\n"):
                fields[control.name] = before[control.name]
            elif typed.strip():
                fields[control.name] = from_json(typed, allow_inf_nan=False) if control.is_json else typed.strip()
        except ValueError as error:
            faults[f"value{place}"] = f"This is not valid JSON: {error}."
    if faults:
        raise Invalid.of(faults)
    return fields.get(None) if controls[0].name is None else {str(name): value for name, value in fields.items()}


routes = [path("runs/<uuid:id>/review", review, name="review_result")]
