"""Teams as one reader sees them. A member that is hidden from them is absent, from the rules and scenarios too."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from agents.models import Agent, Seat, Team
from agents.teams import hiding
from agents.teams.hiding import Scenario
from agents.teams.rules import Rules
from agents.teams.scenarios import with_slugs
from workspace.models import Actor
from workspace.principal import Principal


@dataclass(frozen=True)
class SeenTeam:
    team: Team
    seats: list[Seat]
    hidden: list[Seat]  # never to be shown

    @property
    def leader(self) -> Actor | None:
        return next((seat.actor for seat in self.seats if seat.actor_id == self.team.leader_id), None)

    @cached_property
    def hidden_ids(self) -> set[str]:
        return {str(seat.actor_id) for seat in self.hidden}

    @cached_property
    def rules_by_id(self) -> Rules:
        return hiding.without(self.team.rules, self.hidden_ids)

    @cached_property
    def rules(self) -> Rules:
        """Which name agents by slug."""
        return self.rules_by_id.renamed({str(seat.actor_id): seat.actor.slug for seat in self.seats}.__getitem__)

    @property
    def scenarios(self) -> list[Scenario]:
        """With today's slugs."""
        agents = [seat.actor for seat in self.seats if seat.actor.is_agent]
        slugs = {former: agent.slug for agent in agents for former in agent.former_names}
        slugs |= {agent.slug: agent.slug for agent in agents}
        return [with_slugs(one, slugs) for one in self.team.scenarios if not hiding.speaks_of(one, self._secret_names)]

    @property
    def hidden_scenarios(self) -> list[Scenario]:
        return [one for one in self.team.scenarios if hiding.speaks_of(one, self._secret_names)]

    @cached_property
    def _secret_names(self) -> list[str]:
        actors = [seat.actor for seat in self.hidden]
        of_agents = [name for actor in actors for name in (actor.slug, actor.name, *actor.former_names)]
        return [*of_agents, *(name for _, name in hiding.unseen_names(self.team.rules, self.hidden_ids))]


def seen_teams(by: Principal, teams: Iterable[Team]) -> list[SeenTeam]:
    """In two queries."""
    teams = list(teams)
    seats = Seat.objects.filter(team__in=[team.pk for team in teams])
    visible = set(Agent.objects.visible_to(by).filter(pk__in=seats.values("actor")).values_list("pk", flat=True))
    shown, hidden = defaultdict[UUID, list[Seat]](list), defaultdict[UUID, list[Seat]](list)
    for seat in seats.select_related("actor"):
        (hidden if seat.actor.is_agent and seat.actor_id not in visible else shown)[seat.team_id].append(seat)
    return [SeenTeam(team, shown[team.pk], hidden[team.pk]) for team in teams]


def seen_team(by: Principal, team: Team) -> SeenTeam:
    return seen_teams(by, [team])[0]
