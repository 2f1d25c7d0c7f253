"""The page on which cases are entered, for one test or for a saved set."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.text import slugify

from agents.manifests.yaml_writer import to_yaml
from agents.models import Agent
from crewroom.actions.bench import sets
from crewroom.actions.bench.checking import files_in, in_a_sentence, staleness
from crewroom.actions.bench.testing import plan_test, start_planned_test, start_test
from crewroom.actions.writing import acting
from crewroom.downloads import text_download
from crewroom.web.agents import show_agent, visible_agent
from crewroom.web.bench import visible_test
from crewroom.web.case_form import at_the_rows, cases_posted, row_of
from crewroom.web.pages import at_most_once, go, in_workspace, posted
from runs.bench.cases import FEWEST_CASES, MOST_CASES, Case, NewSet, NewTest, SetChanges
from runs.bench.expectations import field_names
from runs.models import CaseSet, Run
from runs.models.runs import RunQuerySet
from workspace.errors import Invalid
from workspace.inputs import parse
from workspace.principal import Principal

RECENT_RUNS = 50  # among which past inputs are looked for


@in_workspace("GET", "POST", fetches=True)
def new_test(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent = visible_agent(by, id)
    if request.method == "POST":
        return _submit(request, by, agent, None)
    return _page(request, by, agent, _to_start_from(by, agent, request.GET.get("from", "")), None)


@in_workspace("GET", "POST", fetches=True)
def one_set(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    saved = _visible_set(by, id)
    agent = visible_agent(by, saved.agent_id)
    if request.method == "POST":
        return _submit(request, by, agent, saved)
    return _page(request, by, agent, saved.cases, saved)


@in_workspace("POST")
def run_set(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    test = start_test(by=by, agent=_visible_set(by, id).agent, new=NewTest(set=str(id)))
    return go(request, "test", by.member.workspace.slug, test.pk)


@in_workspace("POST")
def delete(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    sets.delete_set(by=by, saved=(saved := _visible_set(by, id)))
    messages.info(request, f"{saved.name} is deleted.")
    return go(request, "agent_tests", by.member.workspace.slug, saved.agent_id)


@in_workspace("GET")
def download(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    saved = _visible_set(by, id)
    text = to_yaml({"cases": saved.stored_cases})
    name = f"{saved.agent.slug}.{slugify(saved.name) or 'cases'}.yaml"
    return text_download(iter([text]), name=name, content_type="application/yaml")


def _visible_set(by: Principal, id: UUID) -> CaseSet:
    return get_object_or_404(CaseSet.objects.visible_to(by), pk=id)


def _to_start_from(by: Principal, agent: Agent, source: str) -> list[Case]:
    if source == "examples":
        return [Case(name=example.name, input=example.input) for example in agent.config.examples]
    if source == "runs":
        inputs = _past_runs(by, agent).order_by("-created_at").values_list("input", flat=True)[:RECENT_RUNS]
        return [Case(input=given) for given in {str(given): given for given in inputs if given}.values()][:MOST_CASES]
    with suppress(ValueError):
        return visible_test(by, UUID(source)).cases
    return []


def _past_runs(by: Principal, agent: Agent) -> RunQuerySet:
    return Run.objects.readable_by(by).filter(agent=agent, issue=None, chat=None, is_trial=False)


def _page(request: HttpRequest, by: Principal, agent: Agent, cases: list[Case], saved: CaseSet | None) -> HttpResponse:
    config = agent.accepted_version.config
    form, files = config.input_form, files_in(by, agent, config, cases)
    names = {uid: file.name for uid, file in files.items()}
    stale = [[in_a_sentence(*fault) for fault in faults.items()] for faults in staleness(by, config, cases, files)]
    filled = [*zip(cases, stale, strict=True), *[(Case(), [])] * (FEWEST_CASES - len(cases))]
    versions = agent.versions.all() if agent.owner_id == by.member.pk else agent.versions.filter(was_accepted=True)
    return show_agent(
        request,
        by,
        agent,
        "bench/cases.html",
        is_bench=True,
        saved=saved,
        rows=[row_of(f"c{place}", case, form, names, faults) for place, (case, faults) in enumerate(filled)],
        blank=row_of("NEW_ROW", Case(), form, {}, []),
        output_fields=field_names(config),
        numbers=list(versions.order_by("-number").values_list("number", flat=True)[:200]),
        may_keep=sets.may_keep(by, agent, saved),
        has_runs=_past_runs(by, agent).exists(),
    )


def _submit(request: HttpRequest, by: Principal, agent: Agent, saved: CaseSet | None) -> HttpResponse:
    rows = cases_posted(request.POST, agent.accepted_version.config.input_form)
    try:
        return at_most_once(request, by, _prepared(request, by, agent, saved, list(rows.values())))
    except Invalid as invalid:
        raise at_the_rows(invalid, list(rows)) from None


def _prepared(
    request: HttpRequest, by: Principal, agent: Agent, saved: CaseSet | None, cases: list[Case]
) -> Callable[[], HttpResponse]:
    """Checks the form, and returns what is then done under the write lock."""
    only_saves, slug = "save" in request.POST, by.member.workspace.slug
    keep = None
    if only_saves or request.POST.get("name", "").strip():
        if saved:
            keep = partial(sets.change_set, saved=saved, changes=posted(request, SetChanges, cases=cases))
        else:
            keep = partial(sets.save_set, agent=agent, new=posted(request, NewSet, cases=cases))
    checked = sets.check_set(by=by, agent=agent, saved=saved, cases=cases) if keep else []
    given = {name: request.POST.get(name, "") for name in ("version", "against")}
    plan = None if only_saves else plan_test(by=by, agent=agent, new=parse(NewTest, given | {"cases": cases}))

    def write() -> HttpResponse:
        with acting(by):  # so that a refused test saves nothing either, and the form can be sent again
            kept = keep(by=by, checked=checked) if keep else None
            if plan is None:
                return go(request, "agent_tests", slug, agent.pk)
            return go(request, "test", slug, start_planned_test(by=by, plan=replace(plan, saved=kept)).pk)

    return write


routes = [
    path("agents/<uuid:id>/tests/new", new_test, name="new_test"),
    path("test-sets/<uuid:id>", one_set, name="case_set"),
    path("test-sets/<uuid:id>/run", run_set, name="run_case_set"),
    path("test-sets/<uuid:id>/delete", delete, name="delete_case_set"),
    path("test-sets/<uuid:id>/download", download, name="download_case_set"),
]
