from collections.abc import Iterable
from uuid import UUID

from agents.models import Agent
from runs.models import Run
from runs.states import UNDER_WAY, RunStatus, Workload


def workloads_of(agents: Iterable[Agent]) -> dict[UUID, Workload]:
    """In one query. A run that waits for a person has freed its slot, so it counts as queued."""
    workloads = dict.fromkeys((agent.pk for agent in agents), Workload.IDLE)
    still_to_do = Run.objects.filter(agent__in=workloads, status__in=(RunStatus.QUEUED, *UNDER_WAY))
    for agent_id, status in still_to_do.values_list("agent", "status").distinct():
        if workloads[agent_id] != Workload.WORKING:
            workloads[agent_id] = Workload.WORKING if status == RunStatus.RUNNING else Workload.QUEUED
    return workloads
