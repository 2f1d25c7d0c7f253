"""The page of a team's run."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from agents.models import Team
from crewroom.actions.teams.controls import run_team_again, stop_team_run
from crewroom.web.cards import cards_for
from crewroom.web.pages import done, go, in_workspace, show
from crewroom.web.results import input_fields, output_fields
from crewroom.web.team_cards import of_sights, team_cards_for
from crewroom.web.team_lanes import Lanes
from crewroom.web.team_story import Story
from runs.models import Question, Result, TeamRun
from runs.teams.record import TeamRecord
from workspace.principal import Principal


@in_workspace("GET")
def team_run_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    record = TeamRecord(by, _team_run(by, id))
    cards = cards_for(by, [turn.run for turn in record.turns if turn.run])
    lanes = Lanes(record, Story(record))
    asked = Question.objects.within_access_of(by).unanswered().filter(run__team_run=id).order_by("created_at")
    result = Result.objects.filter(run=record.summary).first() if record.summary else None
    layout = request.GET.get("layout")
    return show(
        request,
        by,
        "team_runs/detail.html",
        team_run=record.team_run,
        record=record,
        card=of_sights(by, [record.sight], cards)[0],
        lanes=lanes,
        layout=layout if layout in ("lanes", "list") else lanes.default_layout,
        limits=record.team_run.plan.rules.limits,
        questions=asked,
        given=input_fields(record.opening) if record.opening else [],
        result=result,
        fields=output_fields(result) if result else [],
        sees_team=Team.objects.visible_to(by).filter(pk=record.team_run.team_id).exists,
    )


@in_workspace("GET")
def team_run_card(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    return show(request, by, "team_runs/card_head.html", card=team_cards_for(by, [_team_run(by, id)])[0])


@in_workspace("POST")
def stop(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    stop_team_run(by=by, team_run=(team_run := _team_run(by, id)))
    return done(f"team-run:{id}", f"issue:{team_run.issue_id}")


@in_workspace("POST")
def retry(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    again = run_team_again(by=by, team_run=_team_run(by, id))
    if str(id) in request.headers.get("HX-Current-URL", ""):
        return go(request, "team_run", by.member.workspace.slug, again.pk)
    return done(f"issue:{again.issue_id}")


def _team_run(by: Principal, id: UUID) -> TeamRun:
    return get_object_or_404(TeamRun.objects.visible_to(by).for_cards(), pk=id)


routes = [
    path("team-runs/<uuid:id>", team_run_page, name="team_run"),
    path("team-runs/<uuid:id>/card", team_run_card, name="team_run_card"),
    path("team-runs/<uuid:id>/stop", stop, name="stop_team_run"),
    path("team-runs/<uuid:id>/retry", retry, name="retry_team_run"),
]
