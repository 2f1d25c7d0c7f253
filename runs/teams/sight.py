"""A team run as one reader may see it.

A member that is hidden from them looks absent, but for what any run on an issue shows: its name, state and answer.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from agents.models import Agent
from agents.teams.plan import PlannedSeat
from runs.models import Entry, TeamRun, Turn
from runs.teams.words import gaps_in
from workspace.principal import Principal

_OF_A_HIDDEN_LEADER: dict[str, str] = {
    TeamRun.Outcome.LEADER_FAILED: "Its leader couldn't finish.",
    TeamRun.Outcome.STOPPED: "It was stopped.",
}


class Taken(NamedTuple):
    """A turn, in short."""

    agent: UUID
    outcome: str
    run: UUID | None
    has_started: bool
    cost_eur: float | None
    is_an_estimate: bool


@dataclass(frozen=True)
class Cost:
    known_eur: float | None  # of the runs whose cost the reader knows, if there are any
    unknown_runs: int
    is_an_estimate: bool
    billed_eur: float  # what counts against its limit, as a subscription's doesn't

    @property
    def eur(self) -> float | None:
        return None if self.unknown_runs else self.known_eur


@dataclass(frozen=True)
class Sight:
    team_run: TeamRun
    watched: Collection[UUID]  # the agents whose runs the reader may read
    taken: list[Taken]

    def shows(self, agent: UUID, run: UUID | None) -> bool:
        """A turn."""
        return agent in self.watched or bool(run and self.team_run.issue_id)

    def named(self, actor: UUID | None) -> UUID | None:
        return actor if actor in self._named else None

    def role_of(self, seat: PlannedSeat) -> str:
        return seat.role if seat.is_person or seat.actor in self.watched else ""

    def detail_of(self, entry: Entry) -> str:
        if entry.kind == Entry.Kind.END:
            return self.reason
        return entry.detail if entry.agent_id is None or entry.agent_id in self.watched else ""

    @cached_property
    def reason(self) -> str:
        """The stored one may name a member, or quote the reason of the leader's run."""
        team_run = self.team_run
        if all(turn.agent in self.watched for turn in self.taken):
            return team_run.reason
        if team_run.outcome == TeamRun.Outcome.INCOMPLETE:
            names = {seat.actor: seat.name for seat in team_run.plan.seats if self.named(seat.actor)}
            return gaps_in({turn.agent: turn.outcome for turn in self.taken}, names)
        if team_run.plan.leader in self.watched:
            return team_run.reason
        return _OF_A_HIDDEN_LEADER.get(team_run.outcome, team_run.reason)

    @cached_property
    def turns(self) -> list[Taken]:
        return [turn for turn in self.taken if self.shows(turn.agent, turn.run)]

    @cached_property
    def cost(self) -> Cost:
        started = [turn for turn in self.turns if turn.has_started or turn.cost_eur is not None]
        known = [turn for turn in started if turn.agent in self.watched and turn.cost_eur is not None]
        total = sum(turn.cost_eur or 0 for turn in known) if known else None
        billed = sum(turn.cost_eur or 0 for turn in known if not turn.is_an_estimate)
        return Cost(total, len(started) - len(known), any(turn.is_an_estimate for turn in known), billed)

    @cached_property
    def _named(self) -> set[UUID]:
        seated = {seat.actor for seat in self.team_run.plan.seats if seat.is_person or seat.actor in self.watched}
        return seated | {turn.agent for turn in self.turns}


def sights_of(by: Principal, team_runs: Iterable[TeamRun]) -> list[Sight]:
    if not (team_runs := list(team_runs)):
        return []
    watched = set(Agent.objects.watched_by(by).values_list("pk", flat=True))
    taken = defaultdict(list)
    of_run = (f"run__{name}" for name in ("started_at", "cost_eur", "cost_usd", "billed_usd"))
    rows = Turn.objects.filter(team_run__in=team_runs).values_list("team_run", "agent", "outcome", "run", *of_run)
    for team_run_id, agent, outcome, run, started_at, eur, usd, billed in rows:
        taken[team_run_id].append(Taken(agent, outcome, run, bool(started_at), eur, bool(usd and not billed)))
    return [Sight(team_run, watched, taken[team_run.pk]) for team_run in team_runs]
