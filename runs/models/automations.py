from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from agents.config import AgentConfig
from agents.contract import FormField, all_optional
from agents.models import Agent, Team
from runs.models.chains import Chain, ChainStop
from runs.models.runs import Run
from runs.models.teams import TeamRun
from runs.states import ENDED, RETRYABLE, UNDER_WAY, RunStatus
from workspace.inputs import MAX_NAME
from workspace.models import Actor, Attachment, Comment, Issue, Label, Member, Project, Status, Workspace
from workspace.models.base import OrderedJSONField, Record
from workspace.principal import Principal

RUNS_AN_HOUR = 20


class Cause(models.TextChoices):
    SCHEDULE = "schedule", "On a schedule"
    WEBHOOK = "webhook", "On a webhook"
    EVENT = "event", "On a tracker event"
    MANUAL = "manual", "By hand"


class EventKind(models.TextChoices):
    ISSUE_CREATED = "issue_created", "An issue is created"
    STATUS_CHANGED = "status_changed", "An issue's status changes"
    LABEL_ADDED = "label_added", "A label is added"
    ASSIGNEE_CHANGED = "assignee_changed", "An issue's assignee changes"
    COMMENT_POSTED = "comment_posted", "A comment is posted"


class Work(models.TextChoices):
    RUN = "run"
    ISSUE = "issue"


class FiringState(models.TextChoices):
    PENDING = "pending"  # for its turn
    HELD = "held"  # by its chain's limit
    STARTED = "started"
    ENDED = "ended"  # and counted
    SKIPPED = "skipped"
    REFUSED = "refused"


# Of a firing that has started. A team's follows the whole of its run, long after the leader's first has ended.
AT_WORK = Q(team_run=None, run__status__in=(RunStatus.QUEUED, *UNDER_WAY)) | Q(
    team_run__isnull=False, team_run__ended_at=None
)
HAS_ENDED = Q(team_run=None, run__status__in=ENDED) | Q(team_run__ended_at__isnull=False)


class AutomationQuerySet(models.QuerySet["Automation"]):
    def visible_to(self, principal: Principal) -> Self:
        """With its agent. Its creator keeps it even so, to mend or delete it."""
        if not principal.is_person:
            return self.none()
        agents = Agent.objects.visible_to(principal).values("pk")
        return self.filter(Q(agent__in=agents) | Q(creator=principal.member), workspace=principal.workspace_id)

    def active(self) -> Self:
        return self.filter(paused=False)

    def with_details(self) -> Self:
        return self.select_related(
            "agent__actor", "team__actor", "creator__actor", "project", "filter_project", "filter_label"
        )


class Automation(Record):
    """Set work, done as its creator. Its settings are `runs.automation_settings.Settings`."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    creator = models.ForeignKey(Member, models.CASCADE, related_name="automations")
    name = models.CharField(max_length=MAX_NAME)

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="automations")  # of a team, its present leader
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="automations")
    work = models.CharField(max_length=8, choices=Work, default=Work.RUN)
    prompt = models.TextField(blank=True)
    input = OrderedJSONField(null=True)
    input_files = models.ManyToManyField(Attachment, related_name="automations")
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+")  # of the issues that it opens

    trigger = models.CharField(max_length=8, choices=Cause)
    cron = models.TextField(null=True)  # noqa: DJ001
    timezone = models.TextField(default="UTC")
    event = models.CharField(max_length=20, choices=EventKind, null=True)  # noqa: DJ001
    filter_project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+")
    # A deleted label's id stays, and matches nothing: with none, every issue would match.
    filter_label = models.ForeignKey(Label, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    filter_status = models.CharField(max_length=12, choices=Status, null=True)  # noqa: DJ001
    max_runs_per_hour = models.PositiveIntegerField(default=RUNS_AN_HOUR)
    sealed_secrets = models.TextField(blank=True)  # the webhook's

    next_run_at = models.DateTimeField(null=True, db_index=True)
    paused = models.BooleanField(default=False)
    paused_reason = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0)  # in a row

    objects = AutomationQuerySet.as_manager()

    @property
    def worker(self) -> Actor:
        """The agent or team that it gives its work to."""
        return (self.team or self.agent).actor

    def form_of(self, config: AgentConfig) -> list[FormField]:
        """As on an issue, no field is required where an event or a delivery says what the work is."""
        return all_optional(config.input_form) if self.trigger in (Cause.EVENT, Cause.WEBHOOK) else config.input_form

    @property
    def webhook_url(self) -> str | None:
        return f"{settings.BASE_URL}/hooks/{self.pk}" if self.trigger == Cause.WEBHOOK else None


class FiringQuerySet(models.QuerySet["Firing"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(automation__in=Automation.objects.visible_to(principal).values("pk"))

    def for_history(self, principal: Principal) -> Self:
        """`readable` is false for a creator who can no longer see the agent."""
        sees_agent = Q(automation__agent__in=Agent.objects.visible_to(principal).values("pk"))
        shown = ("automation", "cause", "summary", "state", "reason", "times", "person", "created_at", "about__key")
        of_run = ("team_run", "run__status", "run__reason", "run__issue__key")
        team_runs = models.Prefetch("team_run", TeamRun.objects.with_status().defer("stored_plan"))
        rows = self.select_related("about", "run__issue").only(*shown, *of_run).prefetch_related(team_runs)
        return rows.annotate(readable=models.ExpressionWrapper(sees_agent, models.BooleanField()))


class Firing(Record):
    """One time that an automation was set off, and what came of it. The pending ones are its queue."""

    automation = models.ForeignKey(Automation, models.CASCADE, related_name="firings", db_index=False)
    cause = models.CharField(max_length=8, choices=Cause)
    summary = models.TextField()
    state = models.CharField(max_length=8, choices=FiringState, default=FiringState.PENDING, db_index=True)
    reason = models.TextField(blank=True)
    times = models.PositiveIntegerField(default=1)  # skips in a row share one entry
    person = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")  # who started it by hand

    delivery = models.CharField(max_length=64, blank=True)  # a digest of what makes a webhook's delivery the same
    about = models.ForeignKey(Issue, models.CASCADE, null=True, related_name="+")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    actor = models.ForeignKey(Actor, models.CASCADE, null=True, related_name="+")  # whose act the event was
    chain = models.ForeignKey(Chain, models.CASCADE, null=True, related_name="+")  # with none, it begins its own
    hop = models.PositiveIntegerField(default=0)
    stop = models.ForeignKey(ChainStop, models.SET_NULL, null=True, related_name="firings")

    started_at = models.DateTimeField(null=True)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="firings")
    team_run = models.ForeignKey(TeamRun, models.CASCADE, null=True, related_name="firings")  # which that run began
    body = models.TextField(null=True)  # noqa: DJ001  # a webhook's, which may be empty

    objects = FiringQuerySet.as_manager()

    readable: bool

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["automation", "delivery"], condition=~Q(delivery=""), name="one_delivery")
        ]
        indexes = [
            models.Index(fields=["automation", "created_at"], name="firings_in_order"),
            models.Index(fields=["automation", "started_at"], name="firings_by_start"),
        ]

    @property
    def outcome(self) -> str:
        """Until its team's run ends, only for one from `for_history()`."""
        work = self.team_run or self.run
        return work.status if work else self.state

    @property
    def why(self) -> str:
        """Takes one from `for_history()`."""
        if self.team_run and self.team_run.outcome == TeamRun.Outcome.INCOMPLETE:
            return f"{self.team_run.get_outcome_display()}."  # its reason may name one that is hidden
        work = self.team_run or self.run
        return work.reason if work and self.readable else self.reason

    @property
    def can_go_again(self) -> bool:
        if self.team_run and not self.team_run.ended_at:
            return False
        return self.outcome in (*RETRYABLE, FiringState.REFUSED)


class TakenDelivery(models.Model):
    """All that stays of a webhook's pruned firing. GitHub signs no time, so its delivery could be replayed for ever."""

    id = models.UUIDField(primary_key=True)  # the firing's
    automation = models.ForeignKey(Automation, models.CASCADE, related_name="taken_deliveries", db_index=False)
    delivery = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["automation", "delivery"], name="one_taken_delivery")]


class TrackerEvent(models.Model):
    """Saved with the act that it tells of, and deleted with the making of its firings."""

    kind = models.CharField(max_length=20, choices=EventKind)
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="+")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    actor = models.ForeignKey(Actor, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=now)
    may_run = models.BooleanField(default=True)  # not the act of a token that can't run agents
    # The issue as the act left it. Of labels that were added, only those.
    status = models.CharField(max_length=12, choices=Status)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    labels = models.JSONField(default=dict)  # id → name
    # Of an act by an agent or an automation.
    chain = models.ForeignKey(Chain, models.CASCADE, null=True, related_name="+")
    hop = models.PositiveIntegerField(default=0)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    automation = models.ForeignKey(Automation, models.SET_NULL, null=True, related_name="+")
