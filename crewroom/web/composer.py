"""The composer's @ picker, and its line that says who will run."""

from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from agents.models import Agent
from crewroom.web.pages import in_workspace, show
from crewroom.web.roster import pickable_agents, pickable_people
from runs.reasons import obstacle_to
from runs.triggers import Outcome, refusals_of
from workspace.errors import Invalid
from workspace.principal import Principal


@dataclass(frozen=True)
class Candidate:
    agent: Agent
    ticked: bool
    joins: bool
    answers: bool
    obstacle: str


@in_workspace("GET")
def mentionable(request: HttpRequest, by: Principal) -> HttpResponse:
    return show(request, by, "composer/choices.html", agents=pickable_agents(by), people=pickable_people(by))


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
            outcome.agent,
            str(outcome.agent.pk) not in skipped,
            outcome.joined,
            outcome.answers,
            obstacle_to(outcome.agent),
        )
        for outcome in outcomes
        if outcome.agent and not outcome.refusal
    ]
    return show(request, by, "composer/preview.html", candidates=candidates, refusals=refusals_of(outcomes))
