from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.models import Agent, AgentVersion
from runs.bench.cases import Case
from runs.models.runs import Run
from workspace.models import Actor, Attachment, Member
from workspace.models.base import OrderedJSONField, Record
from workspace.principal import Principal


class OfAgentQuerySet[M: models.Model](models.QuerySet[M]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(agent__in=Agent.objects.visible_to(principal).values("pk"))


class WithCases(Record):
    stored_cases = OrderedJSONField()

    class Meta:
        abstract = True

    @cached_property
    def cases(self) -> list[Case]:
        return [Case.model_validate(case) for case in self.stored_cases]


class CaseSetQuerySet(OfAgentQuerySet["CaseSet"]):
    pass


class CaseSet(WithCases):
    """Inputs with their expected values, to test an agent on again."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="case_sets")
    name = models.CharField(max_length=80)
    author = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    files = models.ManyToManyField(Attachment, related_name="case_sets")
    revision = models.PositiveIntegerField(default=1)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = CaseSetQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_case_set_per_name")]


class BenchTestQuerySet(OfAgentQuerySet["BenchTest"]):
    def with_details(self) -> Self:
        return self.select_related("person__actor", "version", "against", "case_set", "optimisation__activated_as")


class BenchTest(WithCases):
    """Its cases are its own copy, so that editing a set changes no past verdict."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tests")
    person = models.ForeignKey(Member, models.CASCADE, related_name="+")
    case_set = models.ForeignKey(CaseSet, models.SET_NULL, null=True, related_name="tests")
    version = models.ForeignKey(AgentVersion, models.RESTRICT, related_name="+")
    against = models.ForeignKey(AgentVersion, models.RESTRICT, null=True, related_name="+")

    objects = BenchTestQuerySet.as_manager()


class BenchRun(models.Model):
    """A run's part in a test."""

    class Part(models.TextChoices):
        TESTED = "tested"
        AGAINST = "against"
        PROPOSING = "proposing"  # writes the new instructions
        PROPOSED = "proposed"  # tries them

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="on_bench")
    test = models.ForeignKey(BenchTest, models.CASCADE, related_name="parts", db_index=False)
    part = models.CharField(max_length=10, choices=Part)
    place = models.PositiveSmallIntegerField(default=0)  # of its case
    is_settled = models.BooleanField(default=False)  # all that follows from the run's end is done
    checks = OrderedJSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["test", "part", "place"], name="one_run_per_case_and_part")]
        indexes = [models.Index(fields=["run"], condition=Q(is_settled=False), name="bench_runs_to_settle")]


class Optimisation(models.Model):
    """New instructions that a model proposes from a test. They are no version until a person activates them."""

    test = models.OneToOneField(BenchTest, models.CASCADE, primary_key=True, related_name="optimisation")
    instructions = models.TextField(blank=True)
    reasons = models.JSONField(default=list)
    problem = models.TextField(blank=True)  # why it went no further
    activated_as = models.ForeignKey(AgentVersion, models.RESTRICT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
