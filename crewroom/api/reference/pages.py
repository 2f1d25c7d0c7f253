"""Like the document itself, these need no token and no sign-in."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from crewroom.api.openapi import document
from crewroom.api.reference.fields import Schemas
from crewroom.api.reference.outline import Chapter, chapters_of
from workspace.inputs import near_miss
from workspace.scopes import Scope


@csrf_exempt
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")[:200].replace("\0", "").strip()
    found = [chapter.matching(query) for chapter in _chapters()] if query else _chapters()
    context = {"query": query, "found": [chapter for chapter in found if chapter.operations], "scopes": list(Scope)}
    introduction = document()["info"]["description"]
    return render(
        request, "api_reference/index.html", context | {"chapters": _chapters(), "introduction": introduction}
    )


@csrf_exempt
@require_safe
def subject(request: HttpRequest, subject: str) -> HttpResponse:
    by_slug = {chapter.slug: chapter for chapter in _chapters()}
    if (chapter := by_slug.get(subject)) is None:
        message = f"The API's reference has no such subject.{near_miss(subject, by_slug)}"
        return render(request, "problem.html", {"title": "Nothing here", "message": message}, status=404)
    schemas = Schemas(document()["components"]["schemas"])
    operations = [(one, one.parameters(schemas), one.body(schemas), one.replies(schemas)) for one in chapter.operations]
    events = [(one, one.parameters(schemas), one.body(schemas), one.replies(schemas)) for one in chapter.events]
    context = {
        "events": events,
        "chapters": _chapters(),
        "chapter": chapter,
        "operations": operations,
        "types": schemas.named_types(),
    }
    return render(request, "api_reference/subject.html", context)


@cache
def _chapters() -> list[Chapter]:
    return chapters_of(document())


routes = [path("docs", index, name="api_reference"), path("docs/<slug:subject>", subject, name="api_subject")]
