"""The preview under `<c-schedule>`."""

from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone

from crewroom.web.pages import in_workspace, show
from runs.schedules import Schedule, in_words, next_times
from workspace.errors import Invalid
from workspace.inputs import parse
from workspace.principal import Principal

SHOWN = 4


@in_workspace("GET")
def preview(request: HttpRequest, by: Principal) -> HttpResponse:
    try:
        schedule = parse(Schedule, {name: request.GET.get(name, "") for name in Schedule.model_fields})
    except Invalid as invalid:
        return show(request, by, "automations/next_times.html", faults=invalid.fields.values())
    ticks = next_times(schedule.cron, schedule.timezone, after=timezone.now(), count=SHOWN)
    local = [tick.astimezone(ZoneInfo(schedule.timezone)) for tick in ticks]
    times = [f"{tick:%a, %b} {tick.day}, {tick:%Y, %H:%M}" for tick in local]
    return show(request, by, "automations/next_times.html", words=in_words(schedule.cron), times=times)


routes = [path("schedule-preview", preview, name="schedule_preview")]
