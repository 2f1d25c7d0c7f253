"""Whom one member of a team run can reach."""

from uuid import UUID

from django.db.models import QuerySet

from agents.models import Agent
from agents.teams.plan import PlannedSeat
from runs.models import Run, TeamRun, Turn
from runs.models.runs import PROMPTS
from workspace.models import Member, User
from workspace.precompiled import precompiled
from workspace.text import fold


def available_in(team_run: TeamRun) -> list[PlannedSeat]:
    """Without the agents that its people may not run, which look absent. A person can only be reached on an issue."""
    opening = opening_of(team_run)
    of_each = (set(_runnable_by(one.workspace_id, one.user_id)) for one in {opening.person, opening.chain.person})
    runnable = set.intersection(*of_each)
    return [seat for seat in team_run.plan.seats if seat.actor in runnable or (seat.is_person and team_run.issue_id)]


@precompiled
def _runnable_by(workspace_id: UUID, user_id: int) -> QuerySet[Agent, UUID]:
    person = Member(workspace_id=workspace_id, user=User(pk=user_id))
    return Agent.objects.active().runnable_by(person).values_list("pk", flat=True)


def opening_of(team_run: TeamRun) -> Run:
    """The leader's first run, which holds the request and the place in the chain."""
    [opening] = _opening(team_run.pk)
    return opening


@precompiled
def _opening(team_run_id: UUID) -> QuerySet[Run]:
    related = Run.objects.select_related("person", "chain__person__actor").defer(*PROMPTS)
    return related.filter(turn__team_run=team_run_id, turn__number=1)


def leads(turn: Turn) -> bool:
    """As against a task that a member has delegated to the leader."""
    return turn.agent_id == turn.team_run.plan.leader and turn.caller_id is None


def hand_off_choices(team_run: TeamRun) -> list[PlannedSeat]:
    available = {seat.actor for seat in available_in(team_run)}
    return [seat for seat in team_run.plan.open_to_hand_offs if seat.actor in available]


def seat_called(name: str, seats: list[PlannedSeat]) -> PlannedSeat | None:
    by_name = {fold(seat.name): seat for seat in seats} | {fold(seat.slug): seat for seat in seats}
    return by_name.get(fold(name.strip().removeprefix("@")))
