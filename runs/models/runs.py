import json
import re
from dataclasses import dataclass
from typing import Any, Self
from uuid import uuid5

from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, Subquery, When
from django.utils import timezone
from pydantic import JsonValue

from agents.config import AgentConfig
from agents.models import Agent, AgentVersion, Runtime
from runs.models.chains import Chain
from runs.states import ENDED, FOLLOWED, MOVES, UNDER_WAY, UNFINISHED, RunStatus, TriggerKind
from workspace.models import Attachment, Chat, Comment, Issue, Member, Workspace
from workspace.models.base import OrderedJSONField, Record
from workspace.models.issues import OPEN, Blocking
from workspace.precompiled import write_fields
from workspace.principal import Principal
from workspace.text import shorten

# A run that was claimed once and queued again has its prompt fixed, so later comments make a follow-up.
UNCLAIMED = Q(status=RunStatus.QUEUED, attempt=0)
JOINABLE = UNCLAIMED & Q(team_run=None)
# One that waits for its team holds nothing, or two teams on an issue could wait for each other.
HOLDS_ITS_SUBJECT = Q(status__in=UNDER_WAY, awaits_team=False)
# An assignment waits for the issue's blockers. A question put to the agent meanwhile doesn't, and has its own run.
BY_ASSIGNMENT = Q(trigger=TriggerKind.ASSIGNMENT)
# A leader that goes on after its delegates is its team's work under way, which no blocker or status holds back.
YET_TO_BEGIN = BY_ASSIGNMENT & (Q(team_run=None) | Q(attempt=0))
# A batch's runs are claimed last, and are listed and announced by their batch alone.
IN_BULK = Q(trigger=TriggerKind.BATCH)

_ID = re.compile(r"[0-9a-f-]{36}")  # of a file
PROMPTS = ("prompt", "resume_prompt", "earlier_prompts", "missed_answer")


class RunQuerySet(models.QuerySet["Run"]):
    def visible_to(self, principal: Principal) -> Self:
        """Runs whose card the reader gets: name, state and answer. `readable` says if they also get the rest."""
        own_chat = Q(chat__isnull=False, person=principal.member) if principal.is_person else Q(pk__in=[])
        sees_agent = Q(Exists(Agent.objects.watched_by(principal).filter(pk=OuterRef("agent"))))
        reachable = Q(issue__isnull=False) | own_chat | (Q(chat=None) & sees_agent)
        return self.filter(reachable, workspace=principal.workspace_id).annotate(
            readable=models.ExpressionWrapper(Q(chat__isnull=False) | sees_agent, models.BooleanField())
        )

    def readable_by(self, principal: Principal) -> Self:
        """Runs whose reason, prompt and transcript the reader gets."""
        return self.visible_to(principal).filter(Q(readable=True))

    def with_deliverable_for(self, principal: Principal) -> Self:
        """What a run delivered on an issue is its answer, which every reader of the issue gets."""
        return self.visible_to(principal).filter(Q(readable=True) | Q(status=RunStatus.SUCCEEDED))

    def unfinished(self) -> Self:
        return self.filter(status__in=UNFINISHED)

    def under_way(self) -> Self:
        return self.filter(status__in=UNDER_WAY)

    def leased(self) -> Self:
        return self.under_way().filter(parked_at=None)

    def with_turn(self) -> Self:
        """`behind_another` is true while the agent, or its team, has another run under way on this issue or chat."""
        same_subject = Q(issue=OuterRef("issue")) | Q(chat=OuterRef("chat"))
        others = Run.objects.filter(HOLDS_ITS_SUBJECT, same_subject, agent=OuterRef("agent")).exclude(pk=OuterRef("pk"))
        of_its_team = Run.objects.filter(
            issue=OuterRef("issue"), team_run__team=OuterRef("team_run__team"), team_run__ended_at=None, attempt__gt=0
        ).exclude(team_run=OuterRef("team_run"))
        behind = Q(Exists(others)) | (Q(team_run__isnull=False) & Q(Exists(of_its_team)))
        return self.annotate(behind_another=models.ExpressionWrapper(behind, models.BooleanField()))

    def with_branch_turn(self) -> Self:
        """`branch_is_held` is true while another run works on the issue's branches, and this one would too."""
        holders = Run.objects.leased().filter(issue=OuterRef("issue"), has_checkout=True).exclude(pk=OuterRef("pk"))
        held = Q(Exists(holders), agent__runtime__daemon__isnull=False)
        return self.annotate(branch_is_held=models.ExpressionWrapper(held, models.BooleanField()))

    def for_cards(self) -> Self:
        """With all that `runs.reasons.reason_of` and a run's card read."""
        related = ("agent__actor", "agent__runtime__daemon", "person__actor", "issue", "version")
        heavy = (*PROMPTS, "issue__description", "issue__origin", "version__stored_config")
        blockers = Blocking.objects.filter(from_issue=OuterRef("issue"), to_issue__status__in=OPEN).order_by("to_issue")
        blocker = Case(
            When(YET_TO_BEGIN & Q(status=RunStatus.QUEUED), then=Subquery(blockers.values("to_issue__key")[:1]))
        )
        return self.with_turn().with_branch_turn().annotate(blocker=blocker).select_related(*related).defer(*heavy)


@dataclass(frozen=True)
class Carried:
    """A run's totals when it was last parked. Each lease counts from nothing."""

    attempts: int = 0
    seq: int = 0
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0
    billed_usd: float = 0
    estimated_usd: float = 0


class Run(Record):
    """One piece of work. This table is also the queue."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="runs")
    person = models.ForeignKey(Member, models.CASCADE, related_name="runs")  # whom it is for
    issue = models.ForeignKey(Issue, models.CASCADE, null=True, related_name="runs")
    chat = models.ForeignKey(Chat, models.CASCADE, null=True, related_name="runs")
    trigger = models.CharField(max_length=12, choices=TriggerKind)
    chain = models.ForeignKey(Chain, models.CASCADE, related_name="runs")
    hop = models.PositiveIntegerField(default=0)  # agent-to-agent steps since the human act
    status = models.CharField(max_length=12, choices=RunStatus, default=RunStatus.QUEUED)
    reason = models.TextField(blank=True)  # a queued run's is worked out when it is read

    input = OrderedJSONField(null=True)  # of a run on no issue or chat: by the agent's form, or else text
    input_files = models.ManyToManyField(Attachment, related_name="runs")

    team_run = models.ForeignKey("TeamRun", models.CASCADE, null=True, related_name="runs")
    awaits_team = models.BooleanField(default=False)  # it is parked until its delegates have answered

    is_trial = models.BooleanField(default=False)  # see `Trial`; its version is fixed from the start
    overlay = OrderedJSONField(default=dict)

    # Fixed when it is claimed.
    attempt = models.PositiveIntegerField(default=0)
    version = models.ForeignKey(AgentVersion, models.RESTRICT, null=True, related_name="runs")
    runtime = models.ForeignKey(Runtime, models.SET_NULL, null=True, related_name="runs")
    prompt = models.TextField(blank=True)
    resume_prompt = models.TextField(blank=True)
    untrusted = models.BooleanField(default=False)
    untrusted_by = models.CharField(max_length=200, blank=True)  # the first thing it read that made it so
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    lease_expires_at = models.DateTimeField(null=True)  # null once no report can change its state

    has_checkout = models.BooleanField(default=False)
    cap_eur = models.FloatField(null=True)  # what its batch or team has set aside for it, which it can't pass
    allowance_usd = models.FloatField(default=0)  # `billed_usd` may rise to this without asking
    pledged_usd = models.FloatField(default=0)  # the most that this lease costs, with the model call in flight
    pledged_after_usd = models.FloatField(default=0)  # what it had cost before that call

    used_token = models.BooleanField(default=False)  # to write, ask or call something
    wants_push = models.BooleanField(default=False)
    wants_pull_request = models.JSONField(null=True)  # the arguments that it asked with

    # A parked run waits with no process and no lease, so it outlasts any restart. It is then claimed again.
    parked_at = models.DateTimeField(null=True)
    resume_at = models.DateTimeField(null=True)  # when a provider's quota resets
    quota_waits = models.PositiveIntegerField(default=0)
    on_fallback = models.BooleanField(default=False)
    briefed_at = models.DateTimeField(null=True)  # what came after this is news to it
    earlier_prompts = models.JSONField(default=list)
    output_faults = models.JSONField(default=list)  # for each answer that missed its contract, what was wrong
    missed_answer = models.TextField(blank=True)  # the last of those
    carried = models.JSONField(default=dict)  # a `Carried`

    # From its events.
    last_seq = models.PositiveIntegerField(default=0)
    step = models.CharField(max_length=200, blank=True)
    session = models.CharField(max_length=200, blank=True)  # the tool's own name for the conversation
    resumed = models.BooleanField(default=False)
    output = models.TextField(blank=True)
    output_is_json = models.BooleanField(default=False)
    answer = models.OneToOneField(Comment, models.SET_NULL, null=True, related_name="run")
    input_tokens = models.BigIntegerField(null=True)  # null is unknown
    output_tokens = models.BigIntegerField(null=True)
    cost_usd = models.FloatField(null=True)
    cost_eur = models.FloatField(null=True)  # at the workspace's rate of the time
    billed_usd = models.FloatField(default=0)  # what counts against budgets: the known cost, but for a subscription's
    estimated_usd = models.FloatField(default=0)  # the part of that for calls whose true cost never arrived
    limit = models.CharField(max_length=6, blank=True)  # that stopped it
    warning = models.TextField(blank=True)  # of something that went wrong without ending it
    blocked = models.JSONField(default=list)  # addresses that its sandbox refused, and that could be allowed

    claimed_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    erased_at = models.DateTimeField(null=True)  # its transcript, as older than the workspace keeps them
    has_transcript = models.BooleanField(default=True)  # also while it is being erased, and after a late report

    objects = RunQuerySet.as_manager()

    readable: bool
    behind_another: bool
    branch_is_held: bool
    blocker: str | None  # the key of an issue that it waits for

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(issue=None) | Q(chat=None), name="a_run_has_one_subject"),
            models.UniqueConstraint(
                fields=["agent", "issue", "person"], condition=JOINABLE & ~BY_ASSIGNMENT, name="one_queued_on_issue"
            ),
            models.UniqueConstraint(
                fields=["agent", "issue", "person"], condition=JOINABLE & BY_ASSIGNMENT, name="one_queued_assignment"
            ),
            models.UniqueConstraint(fields=["chat"], condition=JOINABLE, name="one_queued_in_chat"),
            models.UniqueConstraint(
                fields=["agent", "issue"], condition=HOLDS_ITS_SUBJECT, name="one_under_way_on_issue"
            ),
            models.UniqueConstraint(fields=["chat"], condition=Q(status__in=UNDER_WAY), name="one_under_way_in_chat"),
        ]
        indexes = [
            models.Index(fields=["status", "agent"], name="runs_by_status"),
            models.Index(fields=["status", "finished_at"], name="runs_lately_ended"),
            models.Index(fields=["workspace", "-created_at"], name="runs_newest_first"),
            models.Index(fields=["workspace", "-created_at"], condition=~IN_BULK, name="runs_listed"),
            models.Index(fields=["workspace", "finished_at"], condition=Q(has_transcript=True), name="runs_to_erase"),
            models.Index(fields=["agent", "-created_at"], condition=~IN_BULK, name="runs_of_an_agent"),
            models.Index(fields=["agent", "-created_at"], condition=Q(cost_usd__gt=0), name="runs_with_a_cost"),
        ]

    @property
    def wants_to_publish(self) -> bool:
        return self.wants_push or self.wants_pull_request is not None

    @property
    def has_ended(self) -> bool:
        return self.status in ENDED

    @property
    def is_direct(self) -> bool:
        return not (self.issue_id or self.chat_id)

    @property
    def is_followed(self) -> bool:
        """By a larger piece of work, which alone may start it again."""
        return self.trigger in FOLLOWED or self.team_run_id is not None

    @property
    def stands_alone(self) -> bool:
        """It goes on from no other run's conversation, and its answer is posted nowhere when it ends."""
        return self.is_direct or self.team_run_id is not None

    @property
    def input_in_short(self) -> str:
        """What tells it from the agent's other direct runs."""
        values = self.input.values() if isinstance(self.input, dict) else [self.input]
        texts = (str(value) for value in values if type(value) in (str, int, float) and not _ID.fullmatch(str(value)))
        return shorten(min(texts, key=lambda text: not any(map(str.isalpha, text)), default=""), 120)

    @property
    def output_value(self) -> JsonValue:
        """Its output as text, or parsed where it is JSON."""
        value: JsonValue = json.loads(self.output) if self.output_is_json else self.output
        return value

    @property
    def config(self) -> AgentConfig:
        """Of the version that it pinned when it first started."""
        return (self.version or self.agent.accepted_version).config_with(self.overlay)

    @property
    def exact_prompt(self) -> str:
        return "\n\n".join([*self.earlier_prompts, self.resume_prompt if self.resumed else self.prompt])

    @property
    def before(self) -> Carried:
        return Carried(**self.carried)

    @property
    def totals(self) -> dict[str, Any]:
        """What it has used, as `Carried` keeps it."""
        is_unpriced = self.cost_usd is None and self.input_tokens is not None
        return {
            "input_tokens": self.input_tokens or 0,
            "output_tokens": self.output_tokens or 0,
            "cost_usd": None if is_unpriced else self.cost_usd or 0,
            "billed_usd": self.billed_usd,
            "estimated_usd": self.estimated_usd,
        }

    @property
    def estimated_eur(self) -> float:
        return self.estimated_usd and self.estimated_usd * self.workspace.eur_per_usd

    @property
    def has_reported(self) -> bool:
        """Under its current lease."""
        return self.last_seq > self.before.seq

    @property
    def cost_is_an_estimate(self) -> bool:
        return bool(self.cost_usd and not self.billed_usd)

    @property
    def conversation(self) -> str:
        subject = self.pk if self.stands_alone else self.issue_id or self.chat_id
        return uuid5(self.agent_id, f"{self.person_id} {subject}").hex

    def same_conversation(self) -> RunQuerySet:
        if self.stands_alone:
            return Run.objects.filter(pk=self.pk)
        own = Run.objects.filter(agent=self.agent_id, person=self.person_id, team_run=None)
        return own.filter(issue=self.issue_id, chat=self.chat_id)

    def update(self, **fields: Any) -> None:
        """Writes these fields alone: events are stored at the same time as other changes to the row."""
        for name, value in fields.items():
            setattr(self, name, value)
        write_fields(self, *fields)

    def move_to(self, status: RunStatus, reason: str = "", **fields: Any) -> None:
        if status not in MOVES[self.status]:
            raise ValueError(f"A run can't go from {self.status} to {status}.")
        self.update(status=status, reason=reason, finished_at=timezone.now() if status in ENDED else None, **fields)
