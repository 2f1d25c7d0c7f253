from typing import Self

from django.db import models

from agents.models import Agent
from runs.models.runs import Run
from runs.states import RunStatus
from workspace.models import Actor
from workspace.models.base import Record
from workspace.principal import Principal


class ApprovalQuerySet(models.QuerySet["Approval"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(run__in=Run.objects.readable_by(principal).values("pk"))

    def undecided(self) -> Self:
        return self.filter(allowed=None, closed=False, run__status=RunStatus.WAITING)

    def for_decision_by(self, principal: Principal) -> Self:
        runnable = Agent.objects.runnable_by(principal.member).values("pk")
        return self.visible_to(principal).undecided().filter(run__agent__in=runnable)


class Approval(Record):
    """A tool's request to make one call, with these exact arguments, once."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="approvals")
    key = models.CharField(max_length=100)  # the daemon's id for it
    call = models.JSONField()  # a ToolCall of the daemon's protocol
    allowed = models.BooleanField(null=True)
    decided_by = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    closed = models.BooleanField(default=False)  # the tool has the decision, or no longer asks

    objects = ApprovalQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "key"], condition=models.Q(closed=False), name="one_open_request")
        ]
