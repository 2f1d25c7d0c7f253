"""People and agents as the pickers and the agents list show them."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.models import Agent
from runs.states import Workload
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


def pickable_people(by: Principal) -> list[Actor]:
    return [member.actor for member in Member.objects.visible_to(by).order_by("actor__name")]
