from typing import Self

from django.db import models

from runs.states import RefusalCode
from workspace.models import Actor, Comment, Issue, Member
from workspace.models.base import Record
from workspace.principal import Principal

MAX_HOPS = 5
MAX_RUNS = 20


class Chain(Record):
    """The runs that stem from one human act."""

    person = models.ForeignKey(Member, models.CASCADE, related_name="+")
    run_count = models.PositiveIntegerField(default=0)


class ChainStopQuerySet(models.QuerySet["ChainStop"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(issue__workspace=principal.workspace_id)


class ChainStop(Record):
    """The one notice that a chain reached its limit. It keeps what was held back, for a person to let go on."""

    chain = models.ForeignKey(Chain, models.CASCADE, related_name="stops")
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="chain_stops")
    reason = models.TextField()
    held = models.JSONField(default=list)  # of runs.triggers.HeldTrigger
    continued_by = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")

    objects = ChainStopQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chain"], condition=models.Q(continued_by=None), name="one_open_chain_stop")
        ]


class RefusalQuerySet(models.QuerySet["Refusal"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(person=principal.member)


class Refusal(Record):
    """Why an act on an issue started no run. Only the person behind the act sees it."""

    person = models.ForeignKey(Member, models.CASCADE, related_name="+")
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="refusals")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="refusals")
    code = models.CharField(max_length=20, choices=RefusalCode)
    reason = models.TextField()

    objects = RefusalQuerySet.as_manager()
