"""A team at work: its run, its members' turns, what they ask for, and the journal of what took effect."""

from functools import lru_cache
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from agents.models import Agent, Team
from agents.teams.plan import Plan
from runs.models.approvals import OfRunQuerySet, ToolUse
from runs.models.runs import Run
from runs.states import RunStatus
from workspace.models import Actor, Issue, Member, Workspace
from workspace.models.base import OrderedJSONField, Record
from workspace.principal import Principal

WENT_ON, GAVE_UP = "went_on", "gave_up"


def in_doubt() -> Exists:
    """Of a turn: one of its calls may or may not have acted."""
    return Exists(ToolUse.objects.unanswered().filter(run=OuterRef("run")))


def unsettled() -> Q:
    """Of a turn: its run was cut off, or has stopped with a call in doubt. A person must say what happened."""
    is_parked = Q(run__status=RunStatus.WAITING, run__parked_at__isnull=False)
    has_stopped = is_parked | Q(run__status__in=(RunStatus.FAILED, RunStatus.CANCELLED))
    return Q(run__status=RunStatus.INTERRUPTED) | (has_stopped & Q(in_doubt()))


def held_up() -> Q:
    """Of a turn: only a person or a provider's quota can move it on, so the team's patience doesn't run out."""
    waits = Q(run__status=RunStatus.IN_REVIEW) | Q(run__status=RunStatus.WAITING, run__awaits_team=False)
    return waits | unsettled()


class TeamRunQuerySet(models.QuerySet["TeamRun"]):
    def visible_to(self, principal: Principal) -> Self:
        """What the reader then gets of each member is for `Entry.objects.visible_to` and the runs' own rules."""
        sees_team = Q(team__in=Team.objects.visible_to(principal).values("pk"))
        return self.filter(sees_team | Q(person=principal.member), workspace=principal.workspace_id)

    def unfinished(self) -> Self:
        return self.filter(ended_at=None)

    def with_status(self) -> Self:
        turns = Turn.objects.open().filter(team_run=OuterRef("pk"))
        has_begun = ~Exists(turns.filter(number=1, run__attempt=0))
        return self.annotate(is_held_up=Exists(turns.filter(held_up())), has_begun=has_begun)

    def for_cards(self) -> Self:
        heavy = ("issue__description", "issue__origin", "team__stored_rules", "team__scenarios")
        return self.with_status().select_related("team__actor", "person__actor", "issue").defer(*heavy)


class TeamRun(Record):
    class Outcome(models.TextChoices):
        DONE = "done"
        INCOMPLETE = "incomplete", "Done, without a member"
        LIMIT = "limit", "Reached a limit"
        LEADER_FAILED = "leader_failed", "The leader couldn't finish"
        STOPPED = "stopped"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, related_name="runs")
    person = models.ForeignKey(Member, models.CASCADE, related_name="+")
    issue = models.ForeignKey(Issue, models.CASCADE, null=True, related_name="team_runs")
    stored_plan = OrderedJSONField()
    round = models.PositiveIntegerField(default=1)
    turn_count = models.PositiveIntegerField(default=1)
    entry_count = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=13, choices=Outcome, blank=True)
    reason = models.TextField(blank=True)
    summary = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="summed_up")  # the leader's last
    ended_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)  # its journal's values; as for a run
    has_transcript = models.BooleanField(default=True)

    objects = TeamRunQuerySet.as_manager()

    is_held_up: bool
    has_begun: bool

    class Meta:
        indexes = [
            models.Index(fields=["issue"], condition=Q(ended_at=None), name="unfinished_team_runs"),
            models.Index(fields=["workspace", "ended_at"], condition=Q(has_transcript=True), name="journals_to_erase"),
        ]

    @property
    def plan(self) -> Plan:
        return _plan_of(self)

    @property
    def status(self) -> RunStatus:
        """Until it ends, only for a row from `with_status()`."""
        match self.outcome:
            case self.Outcome.DONE | self.Outcome.INCOMPLETE:
                return RunStatus.SUCCEEDED
            case self.Outcome.STOPPED:
                return RunStatus.CANCELLED
            case self.Outcome.LIMIT | self.Outcome.LEADER_FAILED:
                return RunStatus.FAILED
        return RunStatus.WAITING if self.is_held_up else RunStatus.RUNNING if self.has_begun else RunStatus.QUEUED


@lru_cache(maxsize=64)
def _plan_of(team_run: TeamRun) -> Plan:
    """It never changes. If each turn read it anew, a round's cost would grow with the square of the team's size."""
    return Plan.model_validate(team_run.stored_plan)


class TurnQuerySet(OfRunQuerySet["Turn"]):
    def open(self) -> Self:
        return self.filter(outcome="")

    def unsettled(self) -> Self:
        return self.open().filter(unsettled())

    def for_decision_by(self, principal: Principal) -> Self:
        return self.within_access_of(principal).unsettled()


class Turn(Record):
    """One member's piece of work in one round. It stays open until the journal has its end."""

    class Outcome(models.TextChoices):
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"
        REFUSED = "refused"  # by the gate, so it has no run
        ABSENT = "absent"  # it didn't start in time
        LATE = "late"  # it didn't end in time

    team_run = models.ForeignKey(TeamRun, models.CASCADE, related_name="turns")
    number = models.PositiveIntegerField()
    round = models.PositiveIntegerField()
    agent = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="turn")
    caller = models.ForeignKey("self", models.CASCADE, null=True, related_name="delegates")  # who waits for it
    delegation = models.CharField(max_length=40, blank=True)  # its name, or hand_off
    due_at = models.DateTimeField(null=True)  # null for the first turn, and while it is held up
    was_overdue = models.BooleanField(default=False)
    decisions = models.JSONField(default=list)  # of people, while it was unsettled, until the journal has them
    went_on_at = models.DateTimeField(null=True)  # after it was last unsettled
    calls_in_journal = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=9, choices=Outcome, blank=True)
    unreported = models.BooleanField(default=False)  # the leader is still to hear how it ended

    objects = TurnQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["team_run", "number"], name="one_turn_per_number")]
        indexes = [models.Index(fields=["team_run"], condition=Q(outcome=""), name="open_turns")]


class Act(Record):
    """What a member has asked for, and is yet to take effect. It then moves to the journal."""

    class Kind(models.TextChoices):
        MESSAGE = "message"
        DELEGATION = "delegation"
        WRITE = "write"

    team_run = models.ForeignKey(TeamRun, models.CASCADE, related_name="acts")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="acts")  # null if a scenario put it in
    round = models.PositiveIntegerField()
    place = models.PositiveIntegerField()  # among those of its turn
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=40)  # of the message, the delegation or the key
    sender = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    recipient = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    value = OrderedJSONField(null=True)
    version = models.PositiveIntegerField(default=0)  # of the key, as its writer read it
    fault = models.TextField(blank=True)  # for which the journal will show it as rejected


class EntryQuerySet(models.QuerySet["Entry"]):
    def visible_to(self, principal: Principal) -> Self:
        """An entry is part of its agent's trace, and of the prompt of the agent that it reached."""
        seen = Agent.objects.watched_by(principal).values("pk")
        shown = Q(agent=None) | Q(agent__in=seen) | (Q(recipient__in=seen) & ~Q(outcome=Turn.Outcome.REFUSED))
        return self.filter(shown, team_run__in=TeamRun.objects.visible_to(principal).values("pk"))


class Entry(Record):
    """A line of the journal. Only retention changes it, and neither its content nor its number depends on timing."""

    class Kind(models.TextChoices):
        CALL = "call"  # value: the arguments; detail: the rule; outcome: a ToolUse's
        MESSAGE = "message"  # value: the payload; outcome: delivered, or rejected with the cause as its detail
        DELEGATION = "delegation"  # value: the input
        RESULT = "result"  # of a delegation, from the delegate to its caller; otherwise as a REPORT
        REPORT = "report"  # any other turn's end. value: the answer; outcome: the Turn's; detail: why it has none
        WRITE = "write"  # value: the key's new value; outcome: written, or stale; version: the key's from then on
        DECISION = "decision"  # a person's, on an unsettled turn. outcome: went_on or gave_up; detail: it in words
        END = "end"  # outcome and detail: the TeamRun's

    team_run = models.ForeignKey(TeamRun, models.CASCADE, related_name="journal")
    number = models.PositiveIntegerField()
    round = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="entries")
    agent = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    recipient = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=261, blank=True)
    value = OrderedJSONField(null=True)
    version = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=13, blank=True)
    detail = models.TextField(blank=True)
    untrusted = models.BooleanField(default=False)  # its agent, at that moment

    objects = EntryQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["team_run", "number"], name="one_entry_per_number")]
