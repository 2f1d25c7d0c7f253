from typing import Self
from uuid import UUID

from django.db import models
from django.db.models import Q

from agents.models import Agent
from runs.models.runs import PROMPTS, Run
from runs.states import RunStatus, TriggerKind
from workspace.models import Member
from workspace.models.base import Record
from workspace.principal import Principal


class BuildQuerySet(models.QuerySet["Build"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(person=principal.member) if principal.is_person else self.none()

    def with_runs(self) -> Self:
        heavy = [f"{run}__{name}" for run in ("run", "trial") for name in PROMPTS]
        return self.select_related("run__agent", "run__result", "trial").defer(*heavy)

    def of_run(self, run_id: UUID) -> Self:
        return self.filter(Q(run=run_id) | Q(trial=run_id))

    def due(self) -> Self:
        """The builder has answered, and its agent is yet to be made."""
        return self.filter(is_open=True, way=Build.Way.BUILDER, run__status=RunStatus.SUCCEEDED)


class Build(Record):
    """Having a model draft an agent. It is private to its person, and its status follows from its runs."""

    class Way(models.TextChoices):
        BUILDER = "builder"
        PROCEDURE = "procedure"

    class Status(models.TextChoices):
        DRAFTING = "drafting"
        WAITING = "waiting", "Waiting for you"
        IN_REVIEW = "in_review", "Ready for your review"
        TRYING = "trying", "In its trial"
        SUCCEEDED = "succeeded", "Done"
        TRIAL_FAILED = "trial_failed", "Made, with no good trial"
        FAILED = "failed"
        CANCELLED = "cancelled", "Stopped"

    person = models.ForeignKey(Member, models.CASCADE, related_name="builds")
    way = models.CharField(max_length=10, choices=Way)
    text = models.TextField()  # the description, or the procedure
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")  # that drafts; a retry replaces it
    earlier_answers = models.JSONField(default=list)  # [question, answer], from the runs that it replaced
    is_open = models.BooleanField(default=True)  # its draft may still become an agent
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    trial = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="+")
    problem = models.TextField(blank=True)  # why the agent couldn't be made; or, once it is, be tried

    objects = BuildQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["run"], condition=Q(is_open=True), name="open_builds")]
        constraints = [models.CheckConstraint(condition=Q(agent=None) | Q(is_open=False), name="one_agent_per_build")]

    @property
    def current_run(self) -> Run:
        return self.trial or self.run

    @property
    def status(self) -> Status:
        run, is_made = self.current_run, self.agent_id is not None
        if self.problem:
            return self.Status.TRIAL_FAILED if is_made else self.Status.FAILED
        if run.status == RunStatus.WAITING and not run.resume_at:
            return self.Status.WAITING
        if not run.has_ended:
            return self.Status.TRYING if is_made else self.Status.DRAFTING
        if is_made:
            return self.Status.SUCCEEDED if run.status == RunStatus.SUCCEEDED else self.Status.TRIAL_FAILED
        if run.status == RunStatus.CANCELLED or not self.is_open:
            return self.Status.CANCELLED
        if run.status != RunStatus.SUCCEEDED:
            return self.Status.FAILED
        return self.Status.IN_REVIEW if self.way == self.Way.PROCEDURE else self.Status.DRAFTING

    def answers(self) -> list[list[str]]:
        """Each answered question with its answer. One reply answers all that are open."""
        replies = list(self.run.requests.filter(kind=TriggerKind.REPLY).order_by("created_at"))
        return self.earlier_answers + [
            [question.text, next((reply.note for reply in replies if reply.created_at >= question.created_at), "")]
            for question in self.run.questions.exclude(answered_at=None).order_by("created_at")
        ]
