"""An agent's Tests tab, and the page of one test."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from crewroom.actions.bench import optimising, sets
from crewroom.actions.bench.checking import staleness_of_sets
from crewroom.actions.bench.testing import repeat_test, stop_test
from crewroom.web.agents import show_agent, visible_agent
from crewroom.web.bench_cards import BenchPage
from crewroom.web.pages import Window, done, go, in_workspace, posted, show
from runs.bench.cases import GoodResult
from runs.bench.comparison import verdicts_on
from runs.models import BenchTest
from workspace.principal import Principal
from workspace.text import shorten


def visible_test(by: Principal, id: UUID) -> BenchTest:
    return get_object_or_404(BenchTest.objects.visible_to(by).with_details(), pk=id)


@in_workspace("GET")
def tab(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent = visible_agent(by, id)
    tests = agent.tests.with_details().defer("stored_cases", "case_set__stored_cases", "optimisation__instructions")
    window = Window(request, tests.order_by("-created_at"), 20)
    saved = list(agent.case_sets.order_by("name"))
    stale = [sum(map(bool, faults)) for faults in staleness_of_sets(by, agent, saved)]
    return show_agent(
        request,
        by,
        agent,
        "bench/tab.html",
        window=window,
        history=list(zip(window.rows, verdicts_on(window.rows), strict=True)),
        sets=list(zip(saved, stale, strict=True)),
    )


@in_workspace("GET")
def one_test(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    test = visible_test(by, id)
    agent = visible_agent(by, test.agent_id)
    return show(request, by, "bench/test.html", test=test, agent=agent, page=BenchPage(by, agent, test))


@in_workspace("POST")
def stop(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    stop_test(by=by, test=(test := visible_test(by, id)))
    return done(f"agent:{test.agent_id}")


@in_workspace("POST")
def repeat(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    return go(request, "test", by.member.workspace.slug, repeat_test(by=by, test=visible_test(by, id)).pk)


@in_workspace("POST")
def expect(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    test = visible_test(by, id)
    saved, fields = sets.expect_result(by=by, part=get_object_or_404(test.parts, run=posted(request, GoodResult).run))
    return done(f"agent:{test.agent_id}", toast=f"{saved.name} now expects this {shorten(', '.join(fields), 120)}.")


@in_workspace("POST")
def optimise(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    optimising.optimise(by=by, test=(test := visible_test(by, id)))
    return done(f"agent:{test.agent_id}")


@in_workspace("POST")
def activate(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent = optimising.activate(by=by, test=visible_test(by, id), run=request.POST.get("run", ""))
    messages.info(request, f"Runs now use version {agent.accepted_version.number}.")
    return go(request, "agent_versions", by.member.workspace.slug, agent.pk)


@in_workspace("POST")
def discard(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    optimising.discard(by=by, test=(test := visible_test(by, id)))
    return done(f"agent:{test.agent_id}", toast="Discarded.")


routes = [
    path("agents/<uuid:id>/tests", tab, name="agent_tests"),
    path("tests/<uuid:id>", one_test, name="test"),
    path("tests/<uuid:id>/stop", stop, name="stop_test"),
    path("tests/<uuid:id>/again", repeat, name="repeat_test"),
    path("tests/<uuid:id>/expect", expect, name="expect_result"),
    path("tests/<uuid:id>/optimise", optimise, name="optimise"),
    path("tests/<uuid:id>/activate", activate, name="activate_proposal"),
    path("tests/<uuid:id>/discard", discard, name="discard_proposal"),
]
