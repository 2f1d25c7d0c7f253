"""A member's turn that holds its team up until a person says what happened."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from agents.models import Agent
from crewroom import protocol
from crewroom.actions.teams.settling import Settlement, settle_turn
from crewroom.web.pages import done, in_workspace, posted
from crewroom.web.steps import Call
from runs.models import Run, ToolUse, Turn
from runs.models.runs import PROMPTS
from runs.models.teams import TurnQuerySet
from runs.states import RunStatus
from workspace.principal import Principal

MOST_SHOWN = 100


@dataclass(frozen=True)
class UnsettledCard:
    run: Run
    calls: list[tuple[ToolUse, Call]]
    may_decide: bool

    @property
    def can_go_on(self) -> bool:
        return self.run.status in (RunStatus.INTERRUPTED, RunStatus.WAITING)

    @property
    def key(self) -> str:
        """It changes with what is asked, so that a live page keeps the choices made until then, and no longer."""
        return f"{self.run.pk}-{self.run.attempt}-{self.run.status}-{len(self.calls)}"


def unsettled_cards(by: Principal, turns: TurnQuerySet) -> list[UnsettledCard]:
    """For `<c-unsettled-turn>`: those of these turns that wait for a person, and whose runs the reader may read."""
    related = ("run__agent__actor", "run__person__actor", "run__issue", "run__runtime__daemon")
    shown = turns.visible_to(by).unsettled().select_related(*related).defer(*(f"run__{name}" for name in PROMPTS))
    runs = [turn.run for turn in shown.order_by("created_at")[:MOST_SHOWN] if turn.run]
    if not runs:
        return []
    calls, runnable = _calls_of(runs), set(Agent.objects.directed_by(by.member).values_list("pk", flat=True))
    return [UnsettledCard(run, calls[run.pk], may_decide=run.agent_id in runnable) for run in runs]


def unsettled_by_run(by: Principal, runs: Collection[Run]) -> dict[UUID, UnsettledCard]:
    may_be = (RunStatus.WAITING, RunStatus.INTERRUPTED, RunStatus.FAILED, RunStatus.CANCELLED)
    ids = [run.pk for run in runs if run.team_run_id and run.status in may_be]
    return {card.run.pk: card for card in unsettled_cards(by, Turn.objects.filter(run__in=ids))} if ids else {}


def _calls_of(runs: list[Run]) -> dict[UUID, list[tuple[ToolUse, Call]]]:
    calls = defaultdict(list)
    for use in ToolUse.objects.unanswered().filter(run__in=runs).order_by("created_at"):
        shown = protocol.ToolCall.model_construct(id=use.pk.hex, title=use.tool, input=use.arguments)
        calls[use.run_id].append((use, Call(shown)))
    return calls


@in_workspace("POST")
def settle(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    run = get_object_or_404(Run.objects.readable_by(by), pk=id)
    calls = {name.removeprefix("call-"): said for name, said in request.POST.items() if name.startswith("call-")}
    settle_turn(by=by, run=run, given=posted(request, Settlement, calls=calls))
    return done("approvals", f"run:{run.pk}", f"issue:{run.issue_id}", f"team-run:{run.team_run_id}")


routes = [path("runs/<uuid:id>/settle", settle, name="settle_turn")]
