"""The runs that writing or changing an issue starts, frees or calls off."""

from dataclasses import replace

from django.db.models import Q

from agents.directory import Mentioned
from crewroom.actions import events
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.start import keep_refusals, request_runs, triggers_on_issue
from runs.models import Run
from runs.models.runs import BY_ASSIGNMENT
from runs.routing import NOT_TO_BE_WORKED_ON, refusals_for_names
from runs.states import RunStatus, TriggerKind
from runs.triggers import Outcome, Trigger
from workspace.forms import IssueFields
from workspace.models import Actor, HistoryEntry, Issue
from workspace.principal import Principal


def triggers_for(
    by: Principal,
    issue: Issue,
    fields: IssueFields,
    mentioned: Mentioned,
    *,
    assignee_starts: bool,
    is_new: bool = False,
) -> list[Trigger]:
    addressed = {actor.pk: TriggerKind.MENTION for actor in mentioned.actors.values() if actor.can_be_run}
    if assignee_starts and fields.start and issue.assignee and issue.assignee.can_be_run:
        addressed[issue.assignee.pk] = TriggerKind.ASSIGNMENT
    lead = issue.project.lead if is_new and not issue.assignee and issue.project and issue.project.triage else None
    if lead and lead.is_agent and lead != by.actor and fields.start:
        addressed[lead.pk] = TriggerKind.TRIAGE
    return triggers_on_issue(addressed, by=by, issue=issue, skip=fields.skip_agents)


def start(by: Principal, issue: Issue, triggers: list[Trigger], mentioned: Mentioned, note: str) -> list[Outcome]:
    outcomes = request_runs(by, [_with_handoff(trigger, note) for trigger in triggers]) + refusals_for_names(mentioned)
    keep_refusals(by, outcomes, issue)
    return outcomes


def release_former_assignee(by: Principal, issue: Issue, former: Actor | None) -> list[Run]:
    """Cancels its queued runs, and returns those under way, for a person to stop or leave."""
    if former is None or not former.is_agent:
        return []
    runs = Run.objects.filter(issue=issue, agent=former.pk)
    cancel_runs(runs.filter(status=RunStatus.QUEUED), f"{by.actor.name} reassigned the issue before it started.")
    return list(runs.under_way())


def call_off_assignment(by: Principal, issue: Issue) -> None:
    """If the issue is now closed or in the backlog. A run that a question has joined still deserves to answer it."""
    if issue.status not in NOT_TO_BE_WORKED_ON:
        return
    reason = f"{by.actor.name} moved the issue to {issue.get_status_display()} before it started."
    queued = Run.objects.filter(BY_ASSIGNMENT, issue=issue, status=RunStatus.QUEUED)
    cancel_runs(queued.exclude(requests__kind__in=[TriggerKind.MENTION, TriggerKind.REPLY]), reason)


def wake_waiting(issue: Issue) -> None:
    """Its blockers changed, or it opened or closed. The queue itself knows which runs are now free."""
    waiting = Run.objects.filter(
        BY_ASSIGNMENT, Q(issue=issue) | Q(issue__in=issue.blocks.values("pk")), status=RunStatus.QUEUED
    )
    for run in waiting.select_related("agent__runtime"):
        events.wake(run.agent.runtime)
        events.run_changed(run)


def _with_handoff(trigger: Trigger, given_now: str) -> Trigger:
    """The note waits in the history, so that it also reaches a run that starts on leaving the backlog."""
    if trigger.kind != TriggerKind.ASSIGNMENT:
        return trigger
    if given_now:
        return replace(trigger, note=given_now)
    assignments = HistoryEntry.objects.filter(issue=trigger.issue, field=HistoryEntry.Field.ASSIGNEE)
    last = assignments.order_by("created_at").last()
    return replace(trigger, note=last.note, author=last.actor) if last and last.note and not last.imported else trigger
