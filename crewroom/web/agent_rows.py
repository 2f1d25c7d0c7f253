"""The list of agents. Each run's start and end redraws it in every open page, and one row at most is new."""

from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from agents.availability import Availability
from agents.models import Agent
from crewroom.web.issue_rows import Assignee
from runs.models import Run
from runs.models.runs import IN_BULK
from runs.states import UNFINISHED, RunStatus, Workload
from runs.workload import workloads_of
from workspace.models import Actor
from workspace.precompiled import prepared
from workspace.principal import Principal

RECENT_RESULTS = 5

_SHOWN = (
    *("archived_at", "owner"),
    *(f"runtime__{field}" for field in ("label", "state", "shared")),
    *(f"runtime__daemon__{field}" for field in ("name", "owner", "connection", "heard_at", "connected_at")),
)
_COPIED = {  # and not made into models, which takes longer than the query
    **{f"own_{field}": F(f"actor__{field}") for field in ("name", "slug", "avatar")},
    **{f"owner_{field}": F(f"owner__actor__{field}") for field in ("name", "avatar")},
    "stored": F("latest__stored_config"),
}


class AgentRow(NamedTuple):
    actor: Assignee
    slug: str
    owner: Assignee
    runtime: str
    archived: bool
    availability: Availability
    access: str
    others: int
    results: tuple[RunStatus, ...]  # the oldest first


def agent_rows(by: Principal, *, is_active: bool) -> list[SafeString]:
    agents = _listed(by, is_active=is_active)
    workloads = workloads_of(agents)
    return [_html_of(_row_of(agent), workloads[agent.pk], by.member.workspace.slug) for agent in agents]


def _row_of(agent: Any) -> AgentRow:
    results = (getattr(agent, f"result_{place}") for place in reversed(range(RECENT_RESULTS)))
    return AgentRow(
        actor=Assignee(agent.pk, agent.own_name, Actor.Kind.AGENT, agent.own_avatar),
        slug=agent.own_slug,
        owner=Assignee(agent.owner_id, agent.owner_name, Actor.Kind.PERSON, agent.owner_avatar),
        runtime=agent.runtime.name if agent.runtime else "",
        archived=agent.archived,
        availability=agent.availability,
        access=agent.stored["access"],
        others=len(agent.stored["allowed_members"]),
        results=tuple(RunStatus(status) for status in results if status),
    )


@lru_cache(maxsize=1000)
def _html_of(agent: AgentRow, workload: Workload, ws: str) -> SafeString:
    state = {"agent": agent, "workload": workload}
    return render_to_string("agents/row.html", {"agent": agent, "state": state, "ws": ws})


@prepared
def _listed(by: Principal, *, is_active: bool) -> QuerySet[Agent]:
    """Each with its last results, the newest as `result_0`. They are read by an index, however many came before."""
    ended = Run.objects.filter(~IN_BULK, Q(chat=None) | Q(person=by.member), agent=OuterRef("pk"), is_trial=False)
    statuses = ended.exclude(status__in=UNFINISHED).order_by("-created_at").values("status")
    results = {f"result_{place}": Subquery(statuses[place : place + 1]) for place in range(RECENT_RESULTS)}
    agents = Agent.objects.visible_to(by).filter(archived_at__isnull=is_active).annotate(**results, **_COPIED)
    return agents.select_related("runtime__daemon").only(*_SHOWN).order_by("actor__name", "created_at")
