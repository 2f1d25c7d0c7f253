"""The ways to a new agent, and the page on which a model drafts one."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from agents.config import AgentConfig
from agents.drafts import ProcedureDraft
from crewroom.actions import builds as actions
from crewroom.actions.builds import NewBuild, NewProcedure, OnRuntime, Reviewed
from crewroom.actions.drafting import runtimes_to_draft_on, suggested_among
from crewroom.actions.drafts import draft_of
from crewroom.web.agent_form import form_context, read_form
from crewroom.web.build_view import BuildView
from crewroom.web.pages import done, go, in_workspace, lazy, posted, show
from runs.models import Build
from runs.states import UNFINISHED
from workspace.forms import NewChatMessage
from workspace.inputs import parse
from workspace.principal import Principal

MOST_UNFINISHED = 10


@in_workspace("GET", "POST")
def new_agent(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "POST":
        return _to(request, by, actions.start_build(by=by, new=posted(request, NewBuild)))
    builds = Build.objects.visible_to(by).with_runs().filter(Q(is_open=True) | Q(trial__status__in=UNFINISHED))
    unfinished = builds.order_by("-created_at")[:MOST_UNFINISHED]
    return show(request, by, "builds/new.html", unfinished=unfinished, **_runtimes(by))


@in_workspace("GET", "POST")
def from_procedure(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "POST":
        return _to(request, by, actions.start_build(by=by, new=posted(request, NewProcedure)))
    return show(request, by, "builds/procedure.html", **_runtimes(by))


@in_workspace("GET", "POST")
def build_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    build = _build(by, id)
    if request.method == "POST":
        return _save(request, by, build)
    context: dict[str, Any] = {
        "build": build,
        "view": BuildView(by, build),
        "choices": lazy(lambda: runtimes_to_draft_on(by)),
    }
    if build.status == Build.Status.IN_REVIEW and isinstance(draft := draft_of(build), ProcedureDraft):
        config = AgentConfig(**draft.settings(), runtime=build.run.agent.runtime_id)
        context |= form_context(by, config, None) | {"is_owner": True, "steps": "\n".join(draft.steps)}
    return show(request, by, "builds/detail.html", **context)


def _save(request: HttpRequest, by: Principal, build: Build) -> HttpResponse:
    steps = [line for line in request.POST.get("steps", "").splitlines() if line.strip()]
    reviewed = parse(Reviewed, read_form(request.POST, AgentConfig(name="")) | {"steps": steps})
    agent = actions.save_draft(by=by, build=build, reviewed=reviewed)
    messages.info(request, f"{agent.name} is saved. Try it on a real case.")
    return go(request, "run_agent", by.member.workspace.slug, agent.pk)


@in_workspace("POST")
def answer(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    actions.answer_build(by=by, build=_build(by, id), answer=posted(request, NewChatMessage))
    return done(f"build:{id}", "approvals")


@in_workspace("POST")
def retry(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    return _to(request, by, actions.retry_build(by=by, build=_build(by, id), on=posted(request, OnRuntime)))


@in_workspace("POST")
def discard(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    actions.cancel_build(by=by, build=_build(by, id))
    return go(request, "new_agent", by.member.workspace.slug)


def _build(by: Principal, id: UUID) -> Build:
    return get_object_or_404(Build.objects.visible_to(by).with_runs(), pk=id)


def _to(request: HttpRequest, by: Principal, build: Build) -> HttpResponse:
    return go(request, "build", by.member.workspace.slug, build.pk)


def _runtimes(by: Principal) -> dict[str, Any]:
    choices = runtimes_to_draft_on(by)
    return {"choices": choices, "suggested": suggested_among(choices)}


routes = [
    path("agents/new", new_agent, name="new_agent"),
    path("agents/new/procedure", from_procedure, name="from_procedure"),
    path("agents/builds/<uuid:id>", build_page, name="build"),
    path("agents/builds/<uuid:id>/answer", answer, name="answer_build"),
    path("agents/builds/<uuid:id>/retry", retry, name="retry_build"),
    path("agents/builds/<uuid:id>/discard", discard, name="discard_build"),
]
