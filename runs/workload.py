from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from agents.models import Agent
from runs.models import Run
from runs.states import UNDER_WAY, RunStatus, Workload
from workspace.precompiled import precompiled


def workloads_of(agents: Iterable[Agent]) -> dict[UUID, Workload]:
    """In one query. A run that waits for a person has freed its slot, so it counts as queued."""
    workloads = dict.fromkeys((agent.pk for agent in agents), Workload.IDLE)
    for agent_id, status in _still_to_do(list(workloads)) if workloads else ():
        if workloads[agent_id] != Workload.WORKING:
            workloads[agent_id] = Workload.WORKING if status == RunStatus.RUNNING else Workload.QUEUED
    return workloads


@precompiled
def _still_to_do(agents: list[UUID]) -> QuerySet[Run, tuple[UUID, str]]:
    runs = Run.objects.filter(agent__among=agents, status__in=(RunStatus.QUEUED, *UNDER_WAY))
    return runs.values_list("agent", "status").distinct()
