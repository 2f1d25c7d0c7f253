"""What a daemon asks over HTTP, with its own token. `crewroom.protocol` describes each message."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, path
from django.views.decorators.csrf import csrf_exempt
from pydantic import BaseModel, ValidationError

from agents.models import Daemon
from crewroom import protocol
from crewroom.actions import side_effects
from crewroom.actions.bearers import bearer_in, daemon_behind
from crewroom.actions.branches import bundle_for, stored_of
from crewroom.actions.lease_ids import held_under
from crewroom.actions.pushes import end_push
from crewroom.actions.spending import grant_allowance
from crewroom.actions.taint import distrust
from crewroom.api.errors import error_response
from crewroom.bodies import too_large
from crewroom.downloads import Download, begun
from runs.materials import material_files
from runs.models import Run, ToolUse
from runs.principal import RunPrincipal
from workspace.errors import Conflict, Invalid, NotFound, Problem
from workspace.text import without_nul

# For the OpenAPI document: by route, what it takes and what answers it.
EXCHANGES: dict[str, tuple[type[BaseModel], Callable[..., BaseModel | None]]] = {}


def _route(route: str, view: Callable[..., HttpResponseBase]) -> URLPattern:
    @csrf_exempt
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, daemon_behind(bearer_in(request.headers.get("Authorization", ""))), **kwargs)
        except Problem as problem:
            return error_response(problem)

    return path(route, answer)


def _takes[M: BaseModel](route: str, message: type[M], act: Callable[[Daemon, M], BaseModel | None]) -> URLPattern:
    def view(request: HttpRequest, daemon: Daemon) -> HttpResponse:
        try:
            given = message.model_validate_json(request.body)
        except RequestDataTooBig:
            raise too_large() from None
        except ValidationError:
            raise Invalid("The server can't read this message. Are both of the same version?") from None
        reply = act(daemon, given)
        return HttpResponse(reply.model_dump_json() if reply else "{}", content_type="application/json")

    EXCHANGES[route] = message, act
    return _route(route, view)


def _at_work(daemon: Daemon, lease: protocol.Lease) -> RunPrincipal:
    if run := held_under(lease, Run.objects.leased().filter(runtime__daemon=daemon)).first():
        return RunPrincipal.at_work(run)
    raise Conflict("This run has ended.")


def _rule_on_call(daemon: Daemon, call: protocol.CallWanted) -> protocol.CallVerdict:
    try:
        ruling = side_effects.rule_on_call(_at_work(daemon, call.lease), **call.model_dump(exclude={"lease"}))
    except Problem as problem:
        return protocol.CallVerdict(id=UUID(int=0).hex, refusal=problem.message)
    return protocol.CallVerdict(id=ruling.use.pk.hex, refusal=ruling.refusal, attests=ruling.attests)


def _end_call(daemon: Daemon, ended: protocol.CallEnded) -> None:
    uses = ToolUse.objects.filter(pk=ended.id, run__runtime__daemon=daemon)
    if ended.has_reply:
        side_effects.end_call(uses, failed=ended.failed, result=ended.result, whole=ended.whole)
    else:
        side_effects.end_without_reply(uses, ended.result)


def _note_tools(daemon: Daemon, listed: protocol.ToolsListed) -> protocol.ToolsWithheld:
    unlisted = side_effects.note_listed_tools(_at_work(daemon, listed.lease), listed.server, listed.tools)
    return protocol.ToolsWithheld(tools=sorted(unlisted))


def _note_fetch(daemon: Daemon, fetching: protocol.Fetching) -> None:
    distrust(_at_work(daemon, fetching.lease).run, f"what it fetched from {without_nul(fetching.address)}")


def _bundle(request: HttpRequest, daemon: Daemon, id: UUID) -> Download:
    if not (revision := bundle_for(daemon, id)):
        raise NotFound("This computer has no work that needs these commits.")
    return Download(begun(revision.content("bundle")), name=f"{id}.bundle", content_type="application/octet-stream")


def _materials(request: HttpRequest, daemon: Daemon, id: UUID) -> Download:
    if not (run := Run.objects.leased().filter(pk=id, runtime__daemon=daemon).first()):
        raise NotFound("This computer has no such run under way.")
    files = (protocol.Material(path=path, base64=b64encode(content).decode()) for path, content in material_files(run))
    lines = (f"{file.model_dump_json()}\n".encode() for file in files)
    return Download(lines, name="materials.jsonl", content_type="application/jsonl")


urlpatterns = [
    _takes("allowances", protocol.AllowanceWanted, grant_allowance),
    _takes("calls", protocol.CallWanted, _rule_on_call),
    _takes("call-results", protocol.CallEnded, _end_call),
    _takes("fetches", protocol.Fetching, _note_fetch),
    _takes("listed-tools", protocol.ToolsListed, _note_tools),
    _takes("pushes", protocol.Pushed, end_push),
    _takes("stored", protocol.Heads, stored_of),
    _route("bundles/<uuid:id>", _bundle),
    _route("materials/<uuid:id>", _materials),
]
