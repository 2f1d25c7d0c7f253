"""People, agents and teams as the pickers and the agents list show them."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.models import Agent, Team
from runs.states import Workload
from runs.teams.lineup import Lineup, lineups_of
from runs.workload import workloads_of
from workspace.models import Actor, Member
from workspace.principal import Principal


@dataclass(frozen=True)
class AgentState:
    agent: Agent
    workload: Workload
    may_run: bool


def states_of(by: Principal, agents: Iterable[Agent]) -> list[AgentState]:
    agents = list(agents)
    workloads = workloads_of(agents)
    runnable = set(Agent.objects.runnable_by(by.member).values_list("pk", flat=True))
    return [AgentState(agent, workloads[agent.pk], agent.pk in runnable and not agent.archived) for agent in agents]


def pickable_agents(by: Principal) -> list[AgentState]:
    return states_of(by, Agent.objects.visible_to(by).active().with_details().order_by("actor__name", "created_at"))


def pickable_teams(by: Principal) -> list[Lineup]:
    teams = Team.objects.visible_to(by).active().filter(leader__archived_at=None)
    return lineups_of(by, teams.select_related("actor").order_by("actor__name", "created_at"))


def pickable_people(by: Principal) -> list[Actor]:
    return [member.actor for member in Member.objects.visible_to(by).order_by("actor__name")]
