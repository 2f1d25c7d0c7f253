import json
from typing import Self

from django.db import models
from pydantic import JsonValue

from agents.contract import OutputType
from runs.models.approvals import OfRunQuerySet
from runs.models.runs import Run
from runs.states import RunStatus
from workspace.models import Actor
from workspace.principal import Principal


class ResultQuerySet(OfRunQuerySet["Result"]):
    def in_review(self) -> Self:
        return self.filter(run__status=RunStatus.IN_REVIEW)

    def for_decision_by(self, principal: Principal) -> Self:
        return self.within_access_of(principal).in_review()


class Result(models.Model):
    """What a run with a contract gave, once it has passed the checks."""

    class Verdict(models.TextChoices):
        ACCEPTED = "accepted"
        CORRECTED = "corrected"
        REJECTED = "rejected"

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="result")
    type = models.CharField(max_length=12, choices=OutputType)
    title = models.CharField(max_length=600)
    # JSON as text, since PostgreSQL would reorder an object's fields.
    output_json = models.TextField(blank=True)  # what the output schema describes
    content_json = models.TextField(blank=True)  # the deliverable's, where the agent wrote it out
    text = models.TextField(blank=True)  # its answer, where that isn't JSON
    sources = models.JSONField(default=dict)  # field → [{"name", "seen"}]

    held_by = models.JSONField(default=list)  # why it waits, or waited, for a person
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    reviewer = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)
    original = models.TextField(blank=True)  # the output or text before a correction

    objects = ResultQuerySet.as_manager()

    @property
    def answer(self) -> str:
        return self.output_json or self.content_json or self.text

    @property
    def output(self) -> JsonValue:
        output: JsonValue = json.loads(self.output_json or "null")
        return output

    @property
    def noun(self) -> str:
        return self.type.upper() if self.type in (OutputType.JSON, OutputType.PDF) else self.type
