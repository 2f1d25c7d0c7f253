"""Whom one member of a team run can reach."""

from agents.models import Agent
from agents.teams.plan import PlannedSeat
from runs.models import Run, TeamRun, Turn
from workspace.text import fold


def available_in(team_run: TeamRun, opening: Run) -> list[PlannedSeat]:
    """Without the agents that its people may not run, which look absent. A person can only be reached on an issue."""
    seats = team_run.plan.seats
    agents = Agent.objects.active().filter(pk__in=[seat.actor for seat in seats])
    for person in {team_run.person, opening.chain.person}:
        agents = agents.filter(pk__in=Agent.objects.runnable_by(person).values("pk"))
    runnable = set(agents.values_list("pk", flat=True))
    return [seat for seat in seats if seat.actor in runnable or (seat.is_person and team_run.issue_id)]


def opening_of(team_run: TeamRun) -> Run:
    """The leader's first run, which holds the request and the place in the chain."""
    related = Run.objects.select_related("chain__person__actor", "chain__person__user")
    return related.get(turn__team_run=team_run, turn__number=1)


def leads(turn: Turn) -> bool:
    """As against a task that a member has delegated to the leader."""
    return turn.agent_id == turn.team_run.plan.leader and turn.caller_id is None


def hand_off_choices(team_run: TeamRun) -> list[PlannedSeat]:
    available = {seat.actor for seat in available_in(team_run, opening_of(team_run))}
    return [seat for seat in team_run.plan.open_to_hand_offs if seat.actor in available]


def seat_called(name: str, seats: list[PlannedSeat]) -> PlannedSeat | None:
    by_name = {fold(seat.name): seat for seat in seats} | {fold(seat.slug): seat for seat in seats}
    return by_name.get(fold(name.strip().removeprefix("@")))
