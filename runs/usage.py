"""Cost, runs and success, by agent and by day."""

from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db.models import Count, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from agents.models import Agent
from runs.models import Run
from runs.states import RunStatus
from workspace.principal import Principal


@dataclass
class Tally:
    cost: float = 0
    estimated: float = 0  # under subscriptions
    runs: int = 0
    succeeded: int = 0
    failed: int = 0
    unpriced: int = 0

    def add(self, other: "Tally") -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(other, field.name))

    @property
    def other(self) -> int:
        return self.runs - self.succeeded - self.failed

    @property
    def success(self) -> int | None:
        """In percent, of those that ended by themselves."""
        return round(100 * self.succeeded / ended) if (ended := self.succeeded + self.failed) else None


class Usage:
    """Of the agents that the reader sees. Of others' chats an admin sees only the cost, and a member nothing.

    The helpers that draft agents are counted together, under `None`: everyone's for an admin, and a member's own.
    """

    def __init__(self, by: Principal, *, days: int, agent: UUID | None) -> None:
        first = timezone.localdate() - timedelta(days=days - 1)
        self.by_day = {first + timedelta(days=later): Tally() for later in range(days)}
        self.by_agent, self.total = defaultdict[UUID | None, Tally](Tally), Tally()
        own = Q(chat=None) | Q(person=by.member)
        work = own & Q(is_trial=False)  # a trial counts only by its cost
        helpers = Agent.objects.filter(workspace=by.workspace_id, is_helper=True)
        helpers = helpers if by.member.is_admin else helpers.filter(owner=by.member)
        self.helpers = set(helpers.values_list("pk", flat=True))
        runs = Run.objects.filter(
            Q(agent__in=Agent.objects.visible_to(by).values("pk")) | Q(agent__in=self.helpers),
            Q() if by.member.is_admin else own,
            workspace=by.workspace_id,
            created_at__gte=timezone.make_aware(datetime.combine(first, time())),
        )
        rows = runs.values("agent", day=TruncDate("created_at")).annotate(
            cost=Sum("cost_eur", filter=Q(billed_usd__gt=0), default=0),
            estimated=Sum("cost_eur", filter=Q(billed_usd=0), default=0),
            runs=Count("pk", filter=work),
            succeeded=Count("pk", filter=work & Q(status=RunStatus.SUCCEEDED)),
            failed=Count("pk", filter=work & Q(status__in=(RunStatus.FAILED, RunStatus.INTERRUPTED))),
            unpriced=Count("pk", filter=own & Q(cost_eur=None, started_at__isnull=False)),
        )
        for row in rows:
            self._add(row["agent"], row["day"], Tally(**{f.name: row[f.name] for f in fields(Tally)}), agent)  # type: ignore[literal-required]

    def _add(self, agent: UUID, day: date, tally: Tally, chosen: UUID | None) -> None:
        self.by_agent[None if agent in self.helpers else agent].add(tally)
        if chosen in (None, agent) and day in self.by_day:
            self.by_day[day].add(tally)
            self.total.add(tally)
