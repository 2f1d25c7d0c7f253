"""Import and export."""

from itertools import islice
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from crewroom.actions.imports import lifecycle
from crewroom.actions.imports.people import link_person
from crewroom.actions.writing import require_admin
from crewroom.exports import import_report, workspace_export
from crewroom.integrations.summary import Summary
from crewroom.web.pages import Window, done, go, in_workspace, lazy, posted, show
from crewroom.web.roster import pickable_people
from workspace.import_forms import ImportOptions, NewImport, Part
from workspace.inputs import Input, parse
from workspace.models import Actor, Import, Member
from workspace.principal import Principal
from workspace.text import holds_words

MOST_LISTED = 100


class Link(Input):
    member: UUID


@in_workspace("GET", "POST")
def transfers(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, "import and export")
    if request.method == "POST":
        new = parse(NewImport, request.GET.dict())
        job = lifecycle.begin_import(by=by, new=new, guessed_zone=timezone.get_current_timezone_name())
        return JsonResponse({"address": reverse("import", args=[by.member.workspace.slug, job.pk])})
    return show(
        request,
        by,
        "settings/transfers.html",
        jobs=Import.objects.visible_to(by).exclude(state=Import.State.UPLOADING).order_by("-created_at")[:MOST_LISTED],
        names=lazy(lambda: Window(request, _unlinked(by).order_by("name"), 30)),
    )


@in_workspace("POST", fetches=True)  # a part may be sent again as it is, so it needs no key
def add_part(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    lifecycle.add_part(by=by, job=_job(by, id), offset=parse(Part, request.GET.dict()).offset, content=request.body)
    return JsonResponse({})


@in_workspace("GET", "POST")
def import_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    job = _job(by, id)
    if request.method == "POST":
        lifecycle.check_again(by=by, job=job, options=posted(request, ImportOptions))
        return done("imports")
    accounts = list(islice(lifecycle.accounts_of(job, all_rows=False), MOST_LISTED))
    return show(
        request, by, "settings/import.html", job=job, summary=Summary.model_validate(job.summary), accounts=accounts
    )


@in_workspace("POST")
def start(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    job = _job(by, id)
    checked_in = Summary.model_validate(job.summary).timezone
    if "timezone" in request.POST and (options := posted(request, ImportOptions)).timezone != checked_in:
        lifecycle.check_again(by=by, job=job, options=options)  # typed, but not yet checked
        return done("imports", toast=f"Checking it again for {options.timezone}. Then press Import.")
    lifecycle.start_import(by=by, job=job)
    return done("imports")


@in_workspace("POST")
def discard(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    lifecycle.discard_import(by=by, job=_job(by, id))
    return go(request, "transfers", by.member.workspace.slug)


@in_workspace("GET")
def report(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    return import_report(_job(by, id))


@in_workspace("GET")
def export(request: HttpRequest, by: Principal) -> HttpResponseBase:
    return workspace_export(by)


@in_workspace("GET", "POST")
def link(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    imported = get_object_or_404(_unlinked(by), pk=id)
    if request.method == "GET":
        people = [person for person in pickable_people(by) if holds_words(person.name, request.GET.get("find", ""))]
        return show(request, by, "settings/link_menu.html", imported=imported, people=people)
    member = get_object_or_404(Member.objects.visible_to(by), pk=posted(request, Link).member)
    link_person(by=by, imported=imported, member=member)
    return done("members", toast=f"{imported.name} is now {member.actor.name}.")


def _job(by: Principal, id: UUID) -> Import:
    return get_object_or_404(Import.objects.visible_to(by), pk=id)


def _unlinked(by: Principal) -> QuerySet[Actor]:
    return Actor.objects.filter(workspace=by.workspace_id, kind=Actor.Kind.IMPORTED, linked_to=None)
