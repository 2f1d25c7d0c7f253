from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from pydantic import JsonValue

from agents.config import AgentConfig
from agents.models import Agent, AgentVersion
from runs.batch_forms import SheetCheck, SheetPlan
from runs.changes import as_fields
from runs.models.campaigns import Campaign, SheetRow, Target
from runs.models.runs import PROMPTS, Run
from workspace.models import Attachment, Member, Workspace
from workspace.models.base import OrderedJSONField, Record
from workspace.principal import Principal

MAX_HELD = 50


class BatchState(models.TextChoices):
    DRAFT = "draft"
    LOADING = "loading", "Starting"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


class RowState(models.TextChoices):
    """A row that has a run is in its run's state, as the batch last saw it."""

    PENDING = "pending", "Not run"
    SKIPPED = "skipped"
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    IN_REVIEW = "in_review", "In review"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


UNENDED = (BatchState.LOADING, BatchState.RUNNING, BatchState.PAUSED)
IN_FLIGHT = (RowState.QUEUED, RowState.RUNNING)
HELD = (RowState.WAITING, RowState.IN_REVIEW)
FAILURES = (RowState.FAILED, RowState.CANCELLED)
# An interrupted run's computer may yet return with its result.
UNSETTLED = Q(state__in=(*IN_FLIGHT, *HELD, RowState.INTERRUPTED))
BEHIND_ITS_RUN = UNSETTLED & ~Q(state=F("run__status"))


def output_of(run: Run) -> dict[str, JsonValue]:
    return as_fields(run.output_value)


class BatchQuerySet(models.QuerySet["Batch"]):
    def visible_to(self, principal: Principal) -> Self:
        """As its runs are. A draft is its person's alone."""
        is_shown = ~Q(state=BatchState.DRAFT) | Q(person=principal.member)
        return self.filter(is_shown, agent__in=Agent.objects.visible_to(principal).values("pk"))

    def with_details(self) -> Self:
        return self.select_related("agent__actor", "agent__accepted", "agent__runtime", "person__actor", "campaign")


class Batch(Record):
    """One run for each row of a sheet. Only a few are queued at a time."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="batches")
    person = models.ForeignKey(Member, models.CASCADE, related_name="+")
    campaign = models.ForeignKey(Campaign, models.SET_NULL, null=True, related_name="ticks")
    tick = models.PositiveIntegerField(default=0)  # from 1, in a campaign
    name = models.CharField(max_length=255)
    state = models.CharField(max_length=10, choices=BatchState, default=BatchState.DRAFT, db_index=True)
    reason = models.TextField(blank=True)
    version = models.ForeignKey(AgentVersion, models.RESTRICT, related_name="+")  # that its person last agreed to

    file = models.ForeignKey(Attachment, models.SET_NULL, null=True, related_name="+")  # until its rows are loaded
    stored_plan = OrderedJSONField(default=dict)
    stored_check = OrderedJSONField(default=dict)
    titles = models.JSONField(default=list)  # of its sheet's columns
    output_fields = models.JSONField(default=list)

    cap_eur = models.FloatField(null=True)
    row_limit_eur = models.FloatField(null=True)
    spent_eur = models.FloatField(default=0)
    reserved_eur = models.FloatField(default=0)  # what rows in flight may still spend
    unpriced = models.PositiveIntegerField(default=0)  # runs whose cost is unknown

    counts = models.JSONField(default=dict)  # rows by state
    changed = models.PositiveIntegerField(default=0)  # rows whose target changed
    failures_in_a_row = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)  # when a silent loader is replaced, or the pace allows a row
    resumed_at = models.DateTimeField(null=True)
    ended_since = models.PositiveIntegerField(default=0)  # rows, since then
    announced_at = models.DateTimeField(default=timezone.now)
    unannounced = models.JSONField(default=list)  # runs that have changed since
    finished_at = models.DateTimeField(null=True)

    objects = BatchQuerySet.as_manager()

    @property
    def plan(self) -> SheetPlan:
        return SheetPlan.model_validate(self.stored_plan)

    @property
    def sheet_check(self) -> SheetCheck:
        return SheetCheck.model_validate(self.stored_check)

    def count(self, *states: str) -> int:
        return sum(self.counts.get(state, 0) for state in states)

    def recount(self, rows: int, *, was: str, now: str) -> None:
        self.counts[was] = self.count(was) - rows
        self.counts[now] = self.count(now) + rows

    def row_limit(self, config: AgentConfig) -> float:
        return min(config.max_cost_eur, self.row_limit_eur or config.max_cost_eur)

    @property
    def total(self) -> int:
        return self.count(*RowState) - self.count(RowState.SKIPPED)

    @property
    def done(self) -> int:
        return self.count(RowState.SUCCEEDED, RowState.INTERRUPTED, *FAILURES)

    @property
    def held(self) -> int:
        return self.count(*HELD)

    @property
    def failed(self) -> int:
        return self.count(*FAILURES)

    @property
    def is_held_up(self) -> bool:
        return self.state == BatchState.RUNNING and self.held >= MAX_HELD

    @property
    def time_left(self) -> timedelta | None:
        """At the rate since it was last started or resumed."""
        left = self.count(RowState.PENDING, *IN_FLIGHT)
        if self.state != BatchState.RUNNING or self.is_held_up or not (left and self.ended_since and self.resumed_at):
            return None
        return (timezone.now() - self.resumed_at) * (left / self.ended_since)

    @property
    def expected_eur(self) -> float | None:
        """For all rows, at the cost of those so far."""
        return self.spent_eur / self.done * self.total if self.done and self.spent_eur and not self.unpriced else None


class BatchRowQuerySet(models.QuerySet["BatchRow"]):
    def with_results(self) -> Self:
        rows = self.select_related("run").defer(*(f"run__{name}" for name in (*PROMPTS, "input")))
        return rows.annotate(stored_sources=F("run__result__sources"), version_number=F("run__version__number"))


class BatchRow(SheetRow):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="rows", db_index=False)
    target = models.ForeignKey(Target, models.SET_NULL, null=True, related_name="rows")
    state = models.CharField(max_length=12, choices=RowState, default=RowState.PENDING)
    run = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="batch_row")  # its latest
    reason = models.TextField(blank=True)
    spent_eur = models.FloatField(default=0)  # by all its runs, as the batch has counted it
    earlier_eur = models.FloatField(default=0)  # of that, by those before its latest
    has_changed = models.BooleanField(default=False)

    objects = BatchRowQuerySet.as_manager()

    stored_sources: dict[str, list[dict[str, object]]] | None
    version_number: int | None

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "number"], name="one_row_per_number")]
        indexes = [
            models.Index(fields=["state", "batch", "number"], name="rows_by_state"),
            models.Index(fields=["batch", "number"], condition=Q(has_changed=True), name="rows_that_changed"),
        ]

    @property
    def why(self) -> str:
        return self.run.reason if self.run and self.state in HELD else self.reason

    @property
    def output(self) -> dict[str, JsonValue]:
        return output_of(self.run) if self.run and self.state == RowState.SUCCEEDED else {}

    @property
    def sources(self) -> dict[str, list[dict[str, object]]]:
        return self.stored_sources or {} if self.state == RowState.SUCCEEDED else {}

    @property
    def cost_eur(self) -> float | None:
        """None is unknown, or not run."""
        if self.run is None or self.run.cost_eur is None:
            return self.spent_eur or None
        return self.earlier_eur + self.run.cost_eur
