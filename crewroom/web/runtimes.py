import time
from uuid import UUID

from django.conf import settings
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import AwareDatetime

from agents.models import Daemon, Runtime
from crewroom.actions import hosts
from crewroom.actions import runtimes as actions
from crewroom.actions.agents import create_agent_on
from crewroom.actions.default_runtime import choose_default_runtime
from crewroom.mismatch import advice_for
from crewroom.web.pages import done, go, in_workspace, show
from workspace.inputs import Input, parse
from workspace.principal import Principal


class _Since(Input):
    since: AwareDatetime


@in_workspace("GET")
def runtime_list(request: HttpRequest, by: Principal) -> HttpResponse:
    computers = [(daemon, "" if daemon.protocol is None else advice_for(daemon.protocol)) for daemon in _computers(by)]
    others, starts_a_daemon = Runtime.objects.offered_to(by).exclude(daemon__owner=by.member), not settings.ROLE
    return show(request, by, "runtimes/list.html", computers=computers, others=others, starts_a_daemon=starts_a_daemon)


@in_workspace("POST")
def pair(request: HttpRequest, by: Principal) -> HttpResponse:
    command = f"crewroom daemon --url {settings.BASE_URL} --pair {actions.make_pairing_code(by=by)}"
    since = int(time.time())
    return show(request, by, "runtimes/pair.html", command=command, since=since, is_shared=bool(settings.PUBLIC_URL))


@in_workspace("GET")
def newly_paired(request: HttpRequest, by: Principal) -> HttpResponse:
    since = parse(_Since, {"since": request.GET.get("since", 0)}).since
    return show(request, by, "runtimes/paired.html", paired=_computers(by).filter(created_at__gte=since))


def _computers(by: Principal) -> QuerySet[Daemon]:
    offered = Prefetch("runtimes", Runtime.objects.offered_to(by))
    return Daemon.objects.visible_to(by).prefetch_related(offered).order_by("created_at")


@in_workspace("POST")
def unpair(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    actions.unpair_daemon(by=by, daemon=get_object_or_404(Daemon.objects.visible_to(by), pk=id))
    return done("runtimes")


@in_workspace("POST")
def disallow_host(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    daemon = get_object_or_404(Daemon.objects.visible_to(by), pk=id)
    hosts.disallow_host(by=by, daemon=daemon, address=request.POST.get("address", ""))
    return done("runtimes")


@in_workspace("POST")
def share(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    actions.share_runtime(by=by, runtime=_runtime(by, id), shared=request.POST.get("shared") == "yes")
    return done("runtimes")


@in_workspace("POST")
def choose_default(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    choose_default_runtime(by=by, runtime=_runtime(by, id), is_default=request.POST.get("default") == "yes")
    return done("runtimes")


@in_workspace("POST")
def install_adapter(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    actions.install_adapter(by=by, runtime=_runtime(by, id))
    return done("runtimes")


@in_workspace("POST")
def make_agent(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    return go(request, "agent", by.member.workspace.slug, create_agent_on(by=by, runtime=_runtime(by, id)).pk)


def _runtime(by: Principal, id: UUID) -> Runtime:
    return get_object_or_404(Runtime.objects.visible_to(by), pk=id)
