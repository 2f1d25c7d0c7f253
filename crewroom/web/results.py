"""A run's input and result, field by field, and the review of one that is held."""

import json
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import JsonValue

from crewroom.actions.verdicts import Verdict, review_result
from crewroom.web.corrections import at_their_controls, controls_for, corrected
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
    controls = controls_for(result) if result.output_json else []
    if request.method == "GET":
        if result.run.status != RunStatus.IN_REVIEW:
            raise Conflict("This result is not waiting for a review.")
        template = "runs/reject.html" if "reject" in request.GET else "runs/correct.html"
        return show(request, by, template, result=result, controls=controls)
    is_corrected = controls and request.POST.get("decision") == "correct"
    verdict = posted(
        request, Verdict, output=corrected(request.POST, controls, result.output) if is_corrected else None
    )
    try:
        review_result(by=by, run=result.run, verdict=verdict)
    except Invalid as invalid:
        raise Invalid(invalid.message, at_their_controls(invalid.fields, controls)) from None
    return done("approvals", f"run:{id}", toast="Rejected." if verdict.decision == "reject" else "Delivered.")


routes = [path("runs/<uuid:id>/review", review, name="review_result")]
