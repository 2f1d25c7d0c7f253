from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from crewroom.actions import hosts
from crewroom.actions.cancel import cancel_run
from crewroom.actions.resume import retry_run
from crewroom.web.cards import cards_for
from crewroom.web.pages import Window, done, go, in_workspace, lazy, show, tab_in
from crewroom.web.results import input_fields, output_fields
from crewroom.web.teams import listed_runs
from runs.models import Approval, Automation, Build, Request, Result, Run, TeamRun
from runs.models.runs import IN_BULK
from runs.reading import one_for_card
from runs.states import FROM_A_TEAM, UNFINISHED, RunStatus, TriggerKind
from workspace.precompiled import prepared
from workspace.principal import Principal

RUNS_A_PAGE = 50

_IN_A_ROW = (
    *("status", "chat", "team_run", "is_trial", "input"),
    *("created_at", "claimed_at", "parked_at", "finished_at", "carried"),
)
_TABS = {
    "all": tuple(RunStatus),
    "active": UNFINISHED,
    "review": (RunStatus.IN_REVIEW,),
    "failed": (RunStatus.FAILED, RunStatus.INTERRUPTED),
}


@in_workspace("GET")
def run_list(request: HttpRequest, by: Principal) -> HttpResponse:
    tab = tab_in(request, *_TABS)

    def newest(count: int) -> list[Run]:
        """In two steps: with the joins of a row, SQLite would read every run and then sort."""
        find = _first_page if tab == "all" and count == RUNS_A_PAGE + 1 else _newest
        return _listed(list(find(by, tab=tab, count=count)))

    window = Window(request, newest, RUNS_A_PAGE)
    return show(request, by, "runs/list.html", window=window, team_runs=team_runs_of(by, window.rows), tab=tab)


def team_runs_of(by: Principal, runs: list[Run]) -> list[TeamRun]:
    """To name the turns that have neither an issue nor an input of their own."""
    ids = {run.team_run_id for run in runs if run.team_run_id and run.is_direct and not run.input_in_short}
    return list(listed_runs(by).filter(pk__in=ids).select_related("team__actor")) if ids else []


def _newest(by: Principal, *, tab: str, count: int) -> QuerySet[Run, UUID]:
    runs = Run.objects.readable_by(by).filter(~IN_BULK)
    runs = runs if tab == "all" else runs.filter(status__in=_TABS[tab])  # so that the newest are read by their index
    return runs.order_by("-created_at").values_list("pk", flat=True)[:count]


_first_page = prepared(_newest)


@prepared
def _listed(ids: list[UUID]) -> QuerySet[Run]:
    runs = Run.objects.filter(pk__among=ids).select_related("agent__actor", "person__actor", "issue")
    faces = (f"{whose}__actor__{field}" for whose in ("agent", "person") for field in ("name", "kind", "avatar"))
    return runs.only(*_IN_A_ROW, *faces, "issue__key", "issue__title").order_by("-created_at")


@in_workspace("GET")
def run_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    if not (run := _for_card(by, id)).readable:
        raise Http404
    result: Any = lazy(lambda: Result.objects.filter(run=run).select_related("reviewer").first())
    return show(
        request,
        by,
        "runs/detail.html",
        run=run,
        card=lazy(lambda: cards_for(by, [run])[0]),
        tool_uses=lazy(lambda: list(run.tool_uses.order_by("-created_at")[:200])),
        settled_pushes=lambda: _settled_pushes(run),
        result=result,
        build=Build.objects.visible_to(by).of_run(id).first() if run.trigger == TriggerKind.BUILD else None,
        team_run=TeamRun.objects.visible_to(by).filter(pk=run.team_run_id).first() if run.team_run_id else None,
        sent=_sent_by_its_team(run) if run.team_run_id else (),
        automation=_automation_behind(by, run),
        given=lambda: input_fields(run),
        fields=lazy(lambda: output_fields(result) if result else []),
        questions=run.questions.unanswered().order_by("created_at") if run.is_direct else (),
    )


def _settled_pushes(run: Run) -> QuerySet[Approval]:
    pushes = run.approvals.filter(kind=Approval.Kind.PUSH)
    return pushes.exclude(closed=False, allowed=None).select_related("decided_by")


def _sent_by_its_team(run: Run) -> QuerySet[Request]:
    return run.requests.filter(kind__in=FROM_A_TEAM).select_related("author").order_by("created_at")


def _automation_behind(by: Principal, run: Run) -> Automation | None:
    is_automated = run.trigger == TriggerKind.AUTOMATION
    return Automation.objects.visible_to(by).filter(firings__run=run).only("name").first() if is_automated else None


@in_workspace("GET")
def run_card(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    return show(request, by, "runs/card_head.html", card=cards_for(by, [_for_card(by, id)])[0])


@in_workspace("POST")
def stop(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    run = _for_card(by, id)
    cancel_run(by=by, run=run)
    return done(*_topics_of(run))


@in_workspace("POST")
def retry(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    again = retry_run(by=by, run=_for_card(by, id))
    if str(id) in request.headers.get("HX-Current-URL", ""):
        return go(request, "run", by.member.workspace.slug, again.pk)
    return done(*_topics_of(again))


@in_workspace("POST")
def allow_host(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    run = get_object_or_404(Run.objects.readable_by(by), pk=id)
    hosts.allow_host(by=by, run=run, address=request.POST.get("address", ""))
    advice = " Reply to the agent to have it try again." * run.has_ended
    return done(*_topics_of(run), toast=f"Allowed.{advice}")


def _for_card(by: Principal, id: UUID) -> Run:
    if run := one_for_card(by, id):
        return run
    raise Http404


def _topics_of(run: Run) -> list[str]:
    return [f"run:{run.pk}", f"issue:{run.issue_id}", f"chat:{run.chat_id}"]
