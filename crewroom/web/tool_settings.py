"""Settings → Tools: the catalogue, and the keys that its tools need."""

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from agents.models import ToolSettings
from crewroom.actions.tool_settings import SET_UP, ToolSettingChanges, save_tool_settings, shown_settings
from crewroom.actions.writing import require_admin
from crewroom.integrations.catalogue import sources
from crewroom.integrations.sources import first_sentence
from crewroom.tools.catalogue import catalogue_of
from crewroom.web.pages import done, in_workspace, show
from workspace.inputs import parse
from workspace.principal import Principal


@in_workspace("GET")
def tool_list(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, SET_UP)
    stored = ToolSettings.of(by.workspace_id)
    outside = [(source, source.missing(stored)) for source in sources().values()]
    own = [(entry, first_sentence(entry.description)) for entry in catalogue_of(by.workspace_id) if entry.in_tracker]
    return show(request, by, "settings/tools.html", outside=outside, own=own)


@in_workspace("GET", "POST")
def set_up(request: HttpRequest, by: Principal) -> HttpResponse:
    shown, source = shown_settings(by), sources().get(request.GET.get("tool", ""))
    if source is None or not source.needs:
        raise Http404
    if request.method == "GET":
        sharing = [other.name for other in sources().values() if other.needs == source.needs]
        fields = [shown[setting.name] for setting in source.needs]
        return show(request, by, "settings/tool.html", source=source, sharing=sharing, fields=fields)
    given = dict.fromkeys(request.POST.getlist("erase-these"), "")
    for setting in source.needs:
        typed = request.POST.get(setting.name)
        if typed is not None and (typed.strip() or setting.kind != "secret"):  # a secret that is left empty stays
            given[setting.name] = typed
    save_tool_settings(by=by, changes=parse(ToolSettingChanges, given))
    missing = source.missing(ToolSettings.of(by.workspace_id))
    return done("tools", toast=f"Saved. It needs the {missing} to work." if missing else "Saved.")


routes = [
    path("settings/tools", tool_list, name="tools"),
    path("settings/tools/keys", set_up, name="set_up_tool"),
]
