"""What is left of the monthly budgets of a workspace and of an agent."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet, Sum
from django.utils import timezone

from agents.models import Agent
from runs.models import Run, Spending
from workspace.models import Workspace
from workspace.precompiled import precompiled
from workspace.text import euros

SILENT_SPENDING = timedelta(hours=1)  # for which a computer that has gone silent may still be using its allowance


@dataclass(frozen=True)
class MonthlyBudget:
    """In euros. `held` is what other runs may still spend without asking."""

    whose: str
    limit: float
    spent: float
    held: float = 0

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.limit

    @property
    def free(self) -> float:
        return self.limit - self.spent - self.held

    @property
    def refusal(self) -> str:
        return f"{self.whose} has spent its budget of {euros(self.limit)} for this month. {self._remedy}."

    @property
    def too_little(self) -> str:
        return f"{self.whose} has too little left of its budget of {euros(self.limit)} for this month. {self._remedy}."

    @property
    def _remedy(self) -> str:
        return "An admin can raise it on the Usage page" if self.whose == "The workspace" else "Its owner can raise it"


def today() -> date:
    return timezone.now().astimezone(UTC).date()


def spent_this_month(workspace_id: UUID) -> dict[UUID, float]:
    """By agent."""
    days = Spending.objects.filter(workspace=workspace_id, day__gte=today().replace(day=1))
    return dict(days.values_list("agent").annotate(Sum("eur")))


def estimated_this_month(workspace_id: UUID) -> float:
    """The part of what was spent that stands in for costs that never arrived."""
    days = Spending.objects.filter(workspace=workspace_id, day__gte=today().replace(day=1))
    return round(float(days.aggregate(eur=Sum("estimated_eur", default=0))["eur"]), 9)


def _by_whether_of(agent_id: UUID, rows: QuerySet[Any]) -> QuerySet[Any, Any]:
    """Two groups, however many agents there are: this one's, and the others'."""
    return rows.annotate(is_own=ExpressionWrapper(Q(agent=agent_id), BooleanField())).values_list("is_own")


@precompiled
def _spent_eur(workspace_id: UUID, agent_id: UUID, *, since: date) -> QuerySet[Any, tuple[bool, float]]:
    days = Spending.objects.filter(workspace=workspace_id, day__gte=since)
    return _by_whether_of(agent_id, days).annotate(Sum("eur"))


@precompiled
def _held_usd(workspace_id: UUID, agent_id: UUID, but: UUID, heard: datetime) -> QuerySet[Any, tuple[bool, float]]:
    is_calling = Q(pledged_usd__gt=0, parked_at=None)
    may_spend = Q(Q(lease_expires_at__gt=heard) | is_calling, status__in=("running", "waiting"))
    may_spend |= Q(lease_expires_at__gt=heard, status="interrupted", finished_at__gt=heard)  # the last, for the index
    others = Run.objects.filter(may_spend, workspace=workspace_id, allowance_usd__gt=F("billed_usd")).exclude(pk=but)
    return _by_whether_of(agent_id, others).annotate(unused=Sum(F("allowance_usd") - F("billed_usd")))


@precompiled
def _last_billed(agent_id: UUID) -> QuerySet[Run, float]:
    with_a_cost = Run.objects.filter(agent=agent_id, cost_usd__gt=0)
    return with_a_cost.order_by("-created_at").values_list("billed_usd", flat=True)[:1]


@precompiled
def _workspace(workspace_id: UUID) -> QuerySet[Workspace]:
    return Workspace.objects.filter(pk=workspace_id)


def budgets_of(agent: Agent, workspace: Workspace, *, beside: Run | None = None) -> list[MonthlyBudget]:
    spent, held = dict(_spent_eur(workspace.pk, agent.pk, since=today().replace(day=1))), dict[bool, float]()
    if beside:
        unused = _held_usd(workspace.pk, agent.pk, beside.pk, timezone.now() - SILENT_SPENDING)
        held = {is_own: usd * workspace.eur_per_usd for is_own, usd in unused}
    budgets = [MonthlyBudget("The workspace", workspace.monthly_budget_eur, sum(spent.values()), sum(held.values()))]
    if (own := agent.accepted_version.config.monthly_budget_eur) is not None:
        budgets.append(MonthlyBudget(agent.name, own, spent.get(True, 0), held.get(True, 0)))
    return budgets


def budget_of_workspace(workspace: Workspace) -> MonthlyBudget:
    """For spending that is no run's."""
    unused = _held_usd(workspace.pk, UUID(int=0), UUID(int=0), timezone.now() - SILENT_SPENDING)
    spent, held = sum(spent_this_month(workspace.pk).values()), sum(usd for _, usd in unused) * workspace.eur_per_usd
    return MonthlyBudget("The workspace", workspace.monthly_budget_eur, spent, held)


def budget_refusal(agent: Agent) -> str:
    """Only for an agent that was billed last time. Another may be on a subscription, or is stopped before it calls."""
    budgets = budgets_of(agent, *_workspace(agent.workspace_id)) if any(_last_billed(agent.pk)) else []
    return next((budget.refusal for budget in budgets if budget.is_spent), "")
