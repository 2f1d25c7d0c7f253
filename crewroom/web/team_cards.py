"""A team's run as one card. A reader of its issue who can't see the team gets its name and state."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q

from agents.models import Agent
from crewroom.web.cards import RunCard, cards_for
from runs.models import Run, TeamRun
from runs.states import FOLLOWED, RunStatus
from runs.teams.sight import Sight, sights_of
from workspace.principal import Principal

MOST_WAITS = 10  # the rest come up as these are dealt with


@dataclass(frozen=True)
class TeamCard:
    sight: Sight
    turns: list[RunCard]  # the first, those that are open, and those that changed code
    is_readable: bool
    may_stop: bool
    may_retry: bool

    @property
    def team_run(self) -> TeamRun:
        return self.sight.team_run

    @property
    def topics(self) -> str:
        """What a queued turn waits for changes with its agent."""
        agents = (f"agent:{agent}" for agent in self.team_run.plan.seat_of if agent in self.sight.watched)
        return " ".join([f"team-run:{self.team_run.pk}", "approvals", *agents])

    @property
    def working(self) -> list[Run]:
        return [card.run for card in self.turns if card.run.status == RunStatus.RUNNING]

    @property
    def waits(self) -> list[RunCard]:
        return self._waits[:MOST_WAITS]

    @property
    def more_waits(self) -> int:
        return max(len(self._waits) - MOST_WAITS, 0)

    @property
    def changes(self) -> list[RunCard]:
        return [card for card in self.turns if card.revisions]

    @property
    def _waits(self) -> list[RunCard]:
        waits = [card for card in self.turns if card.approvals or card.unsettled or self._is_held_up(card)]
        return sorted(waits, key=lambda card: card.run.status == RunStatus.QUEUED)

    def _is_held_up(self, card: RunCard) -> bool:
        run = card.run
        if self.team_run.ended_at or not run.readable:
            return False
        if run.status == RunStatus.QUEUED:
            return card.has_obstacle or not self.team_run.has_begun
        return run.status in (RunStatus.WAITING, RunStatus.IN_REVIEW, RunStatus.INTERRUPTED) and not run.awaits_team


def team_cards_for(by: Principal, team_runs: Iterable[TeamRun]) -> list[TeamCard]:
    """Takes rows from `for_cards()`."""
    sights = sights_of(by, team_runs)
    matters = Q(turn__number=1) | Q(turn__outcome="") | Q(has_checkout=True)
    runs = Run.objects.visible_to(by).for_cards().defer("output").order_by("turn__number")
    return of_sights(by, sights, cards_for(by, runs.filter(matters, team_run__in=[s.team_run for s in sights])))


def of_sights(by: Principal, sights: Sequence[Sight], turns: Iterable[RunCard]) -> list[TeamCard]:
    team_runs, of_team_run = [sight.team_run for sight in sights], defaultdict(list)
    for card in turns:
        of_team_run[card.run.team_run_id].append(card)
    readable = set(TeamRun.objects.visible_to(by).filter(pk__in=[t.pk for t in team_runs]).values_list("pk", flat=True))
    runnable = set(Agent.objects.active().runnable_by(by.member).values_list("pk", flat=True))
    latest = {team_run.team_id: team_run for team_run in sorted(team_runs, key=lambda row: row.created_at)}
    cards = []
    for sight in sights:
        team_run, team, own = sight.team_run, sight.team_run.team, of_team_run[sight.team_run.pk]
        sees_leader = team_run.plan.leader in sight.watched
        can_be_repeated = sees_leader and not team.archived and not any(card.run.trigger in FOLLOWED for card in own)
        cards.append(
            TeamCard(
                sight,
                own,
                is_readable=team_run.pk in readable,
                may_stop=not team_run.ended_at and (sees_leader or by.member.pk in (team_run.person_id, team.owner_id)),
                may_retry=bool(team_run.ended_at)
                and can_be_repeated
                and team.leader_id in runnable
                and latest[team.pk] is team_run,
            )
        )
    return cards
