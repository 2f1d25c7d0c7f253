"""The composer's @ picker, and its line that says who will run."""

from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from crewroom.web.pages import in_workspace, show
from crewroom.web.roster import pickable_agents, pickable_people, pickable_teams
from runs.reasons import obstacle_to
from runs.triggers import Outcome, refusals_of
from workspace.errors import Invalid
from workspace.models import Actor
from workspace.principal import Principal


@dataclass(frozen=True)
class Candidate:
    actor: Actor  # an agent or a team
    ticked: bool
    joins: bool
    answers: bool
    obstacle: str


@in_workspace("GET")
def mentionable(request: HttpRequest, by: Principal) -> HttpResponse:
    agents, teams, people = pickable_agents(by), pickable_teams(by), pickable_people(by)
    return show(request, by, "composer/choices.html", agents=agents, teams=teams, people=people)


def unticked(request: HttpRequest) -> list[str]:
    return sorted(set(request.POST.getlist("offered_agent")) - set(request.POST.getlist("ticked_agent")))


def show_preview(request: HttpRequest, by: Principal, foresee: Callable[[], list[Outcome]]) -> HttpResponse:
    try:
        outcomes = foresee()
    except Invalid:
        outcomes = []  # sending it will say what is wrong
    skipped = unticked(request)
    candidates = [
        Candidate(
            outcome.addressee,
            str(outcome.addressee.pk) not in skipped,
            outcome.joined,
            outcome.answers,
            obstacle_to(outcome.agent),
        )
        for outcome in outcomes
        if outcome.addressee and outcome.agent and not outcome.refusal
    ]
    return show(request, by, "composer/preview.html", candidates=candidates, refusals=refusals_of(outcomes))
