from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse

from crewroom.actions.attachments import add_attachment, remove_attachment
from crewroom.actions.batches import controls, drafts
from crewroom.batch_sheets import AsFormat, results_download, template_download
from crewroom.web.agents import show_agent, visible_agent
from crewroom.web.batch_drafts import change_draft, show_draft
from crewroom.web.pages import Window, done, go, in_workspace, posted, regions_in, show
from runs.batch_forms import Limits, Retry, SheetPlan
from runs.changes import in_short
from runs.models import Batch, Campaign
from runs.models.batches import FAILURES, HELD, IN_FLIGHT, MAX_HELD, BatchState, RowState
from runs.reasons import obstacle_to
from workspace.errors import Invalid
from workspace.forms import NewFile
from workspace.inputs import parse
from workspace.principal import Principal
from workspace.text import counted

_TABS = {
    "active": IN_FLIGHT,
    "waiting": HELD,
    "failed": (*FAILURES, RowState.INTERRUPTED),
    "skipped": (RowState.SKIPPED,),
}


def visible_batch(by: Principal, id: UUID) -> Batch:
    return get_object_or_404(Batch.objects.visible_to(by).with_details(), pk=id)


@in_workspace("GET", "POST")
def of_agent(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    """The body of a POST is the sheet."""
    agent = visible_agent(by, id)
    if request.method == "GET":
        own = Batch.objects.visible_to(by).filter(agent=agent, campaign=None).select_related("person__actor")
        window = Window(request, own.defer("stored_check", "stored_plan").order_by("-created_at"), 20)
        campaigns = Campaign.objects.visible_to(by).filter(agent=agent).select_related("person__actor").order_by("name")
        return show_agent(request, by, agent, "batches/list.html", window=window, campaigns=campaigns)
    file = add_attachment(by=by, new=parse(NewFile, request.GET.dict()), content=request)
    try:
        checked = drafts.check_sheet(by=by, agent=agent, file=file, plan=SheetPlan())
    except Invalid as invalid:
        remove_attachment(by=by, attachment=file)
        raise Invalid(" ".join(invalid.fields.values())) from None
    batch = drafts.draft_batch(by=by, checked=checked)
    return JsonResponse({"address": reverse("batch", args=[by.member.workspace.slug, batch.pk])})


@in_workspace("GET", "POST")
def batch_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    batch = visible_batch(by, id)
    if request.method == "POST":
        return change_draft(request, by, batch)
    if batch.state == BatchState.DRAFT:
        return show_draft(request, by, batch)
    if "draft" in regions_in(request):
        return HttpResponse(status=205)  # it has been started, so the page loads again
    counts = {name: batch.count(*states) for name, states in _TABS.items()} | {"changed": batch.changed}
    filters = {name: Q(state__in=states) for name, states in _TABS.items()} | {"changed": Q(has_changed=True)}
    tab = request.GET.get("tab", "changed" if batch.changed else "")
    tab = tab if tab in filters else "all"
    window = Window(request, batch.rows.with_results().filter(filters.get(tab, Q())).order_by("number"), 50)
    return show(
        request,
        by,
        "batches/batch.html",
        batch=batch,
        tab=tab,
        tabs=[(name, count) for name, count in counts.items() if count or name == tab],
        window=window,
        rows=[(row, in_short(row.output)) for row in window.rows],
        is_own=controls.is_own(by, batch),
        may_stop=controls.may_stop(by, batch),
        time_left=_roughly(batch.time_left),
        obstacle=obstacle_to(batch.agent) if batch.state == BatchState.RUNNING else "",
        most_held=MAX_HELD,
    )


@in_workspace("POST")
def discard(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    batch = visible_batch(by, id)
    drafts.discard_draft(by=by, batch=batch)
    return go(request, "batches", by.member.workspace.slug, batch.agent_id)


@in_workspace("POST")
def pause(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    controls.pause_batch(by=by, batch=visible_batch(by, id))
    return done(f"batch:{id}")


@in_workspace("POST")
def resume(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    controls.resume_batch(by=by, batch=visible_batch(by, id), limits=posted(request, Limits))
    return done(f"batch:{id}")


@in_workspace("GET", "POST")
def limits(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    batch = visible_batch(by, id)
    if request.method == "GET":
        return show(request, by, "batches/limits.html", batch=batch)
    change = controls.resume_batch if "resume" in request.POST else controls.limit_batch
    change(by=by, batch=batch, limits=posted(request, Limits))
    return done(f"batch:{id}")


@in_workspace("POST")
def cancel(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    controls.cancel_batch(by=by, batch=visible_batch(by, id))
    return done(f"batch:{id}")


@in_workspace("POST")
def retry(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    controls.retry_rows(by=by, batch=visible_batch(by, id), retry=posted(request, Retry))
    return done(f"batch:{id}")


@in_workspace("GET")
def results(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    return results_download(visible_batch(by, id), _format(request))


@in_workspace("GET")
def template(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    return template_download(visible_agent(by, id), _format(request))


def _format(request: HttpRequest) -> AsFormat:
    return parse(AsFormat, {"format": request.GET.get("format", "xlsx")})


def _roughly(left: timedelta | None) -> str:
    if left is None:
        return ""
    minutes = round(left.total_seconds() / 60)
    if minutes < 1:
        return "Under a minute"
    return f"About {counted(minutes, 'minute') if minutes < 120 else counted(round(minutes / 60), 'hour')}"


routes = [
    path("agents/<uuid:id>/batches", of_agent, name="batches"),
    path("agents/<uuid:id>/batch-template", template, name="batch_template"),
    path("batches/<uuid:id>", batch_page, name="batch"),
    path("batches/<uuid:id>/discard", discard, name="discard_batch"),
    path("batches/<uuid:id>/pause", pause, name="pause_batch"),
    path("batches/<uuid:id>/resume", resume, name="resume_batch"),
    path("batches/<uuid:id>/limits", limits, name="batch_limits"),
    path("batches/<uuid:id>/cancel", cancel, name="cancel_batch"),
    path("batches/<uuid:id>/retry", retry, name="retry_batch"),
    path("batches/<uuid:id>/results", results, name="batch_results"),
]
