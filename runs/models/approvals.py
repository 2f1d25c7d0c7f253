from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from agents.models import Agent
from runs.models.runs import Run
from runs.states import UNDER_WAY, RunStatus
from workspace.models import Actor, Comment
from workspace.models.base import Record
from workspace.principal import Principal


class OfRunQuerySet[M: models.Model](models.QuerySet[M]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(Exists(Run.objects.readable_by(principal).filter(pk=OuterRef("run"))))

    def within_access_of(self, principal: Principal) -> Self:
        runnable = Agent.objects.directed_by(principal.member).values("pk")
        return self.visible_to(principal).filter(run__agent__in=runnable)


class ApprovalQuerySet(OfRunQuerySet["Approval"]):
    def undecided(self) -> Self:
        kinds = Approval.Kind
        still_wanted = (
            Q(kind=kinds.TOOL, run__status=RunStatus.WAITING)
            | Q(kind=kinds.CALL, run__status__in=UNDER_WAY)
            | Q(kind=kinds.PUSH)
        )
        return self.filter(still_wanted, allowed=None, closed=False)

    def for_decision_by(self, principal: Principal) -> Self:
        return self.within_access_of(principal).undecided()


class Approval(Record):
    """A request to make one call, with these exact arguments, once."""

    class Kind(models.TextChoices):
        TOOL = "tool"  # a coding tool's own, where it has no sandbox; its key is the daemon's id for it
        CALL = "call"  # of an MCP tool that acts; its key is the digest of the tool and the arguments
        PUSH = "push"  # perhaps with a pull request; its key is the id of the revision

    run = models.ForeignKey(Run, models.CASCADE, related_name="approvals")
    kind = models.CharField(max_length=4, choices=Kind, default=Kind.TOOL)
    key = models.CharField(max_length=100)
    call = models.JSONField()  # a ToolCall of the daemon's protocol
    allowed = models.BooleanField(null=True)
    decided_by = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    closed = models.BooleanField(default=False)  # the decision has been used, or is no longer wanted

    objects = ApprovalQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "kind", "key"], condition=Q(closed=False), name="one_open_request")
        ]


class QuestionQuerySet(OfRunQuerySet["Question"]):
    def unanswered(self) -> Self:
        return self.filter(answered_at=None, run__status__in=UNDER_WAY)


class Question(Record):
    run = models.ForeignKey(Run, models.CASCADE, related_name="questions")
    text = models.TextField()
    comment = models.ForeignKey(Comment, models.SET_NULL, null=True, related_name="+")  # null in a chat
    answered_at = models.DateTimeField(null=True)

    objects = QuestionQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["run"], condition=Q(answered_at=None), name="open_questions")]


class ToolUseQuerySet(models.QuerySet["ToolUse"]):
    def unanswered(self) -> Self:
        """Calls that act, and may or may not have been made."""
        return self.filter(acts=True, outcome=ToolUse.Outcome.SENT)


class ToolUse(Record):
    """A call of one of an agent's tools, as Crewroom saw it. Secrets are masked."""

    class Outcome(models.TextChoices):
        REFUSED = "refused"
        HELD = "held", "Held for approval"
        SENT = "sent", "Sent, with no reply"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        DONE = "done", "Done, a person said"
        NOT_DONE = "not_done", "Not done, a person said"

    run = models.ForeignKey(Run, models.CASCADE, related_name="tool_uses")
    tool = models.CharField(max_length=261)  # server.tool
    arguments = models.JSONField()
    outcome = models.CharField(max_length=10, choices=Outcome)
    rule = models.CharField(max_length=200)  # that let it go or stopped it
    acts = models.BooleanField(default=False)  # as against only reading
    untrusted = models.BooleanField(default=False)  # its run, when the call was made
    result = models.TextField(blank=True)
    attested = models.JSONField(default=dict)  # by field of the result, each value as JSON text
    links = models.JSONField(default=list)  # in the whole result, which the agent may cite
    key = models.CharField(max_length=40, blank=True)  # finds it in a model-API run's conversation

    objects = ToolUseQuerySet.as_manager()
