"""The runs that writing or changing an issue starts, frees or calls off."""

from dataclasses import replace

from django.db.models import Q

from agents.directory import Mentioned
from crewroom.actions import events
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.start import keep_refusals, request_runs, triggers_on_issue
from runs.models import Run, TeamRun
from runs.models.runs import UNCLAIMED, YET_TO_BEGIN
from runs.principal import RunPrincipal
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
    if lead and lead.can_be_run and not _acts_for(by, lead) and fields.start:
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
    runs = Run.objects.filter(issue=issue, agent=former.pk, team_run=None)
    cancel_runs(
        runs.filter(status=RunStatus.QUEUED), f"{by.actor.name} reassigned the issue while this run was queued."
    )
    return list(runs.under_way())


def release_former_team(by: Principal, issue: Issue, former: Actor | None) -> list[TeamRun]:
    """Likewise. A team's run ends with its leader's first."""
    if former is None or not former.is_team:
        return []
    team_runs = TeamRun.objects.unfinished().filter(issue=issue, team=former.pk)
    queued = Run.objects.filter(UNCLAIMED, team_run__in=team_runs, turn__number=1)
    cancel_runs(queued, f"{by.actor.name} reassigned the issue before it started.")
    return list(team_runs.filter(turns__number=1, turns__run__attempt__gt=0).select_related("team__actor"))


def call_off_assignment(by: Principal, issue: Issue) -> None:
    """If the issue is now closed or in the backlog. A run that a question has joined still deserves to answer it."""
    if issue.status not in NOT_TO_BE_WORKED_ON:
        return
    reason = f"{by.actor.name} moved the issue to {issue.get_status_display()} while this run was queued."
    queued = Run.objects.filter(YET_TO_BEGIN, issue=issue, status=RunStatus.QUEUED)
    cancel_runs(queued.exclude(requests__kind__in=[TriggerKind.MENTION, TriggerKind.REPLY]), reason)


def wake_waiting(issue: Issue) -> None:
    """Its blockers changed, or it opened or closed. The queue itself knows which runs are now free."""
    waiting = Run.objects.filter(
        YET_TO_BEGIN, Q(issue=issue) | Q(issue__in=issue.blocks.values("pk")), status=RunStatus.QUEUED
    )
    for run in waiting.select_related("agent__runtime"):
        events.wake(run.agent.runtime)
        events.run_changed(run)


def _acts_for(by: Principal, actor: Actor) -> bool:
    team_run = by.run.team_run if isinstance(by, RunPrincipal) else None
    return actor.pk in (by.actor.pk, team_run and team_run.team_id)


def _with_handoff(trigger: Trigger, given_now: str) -> Trigger:
    """The note waits in the history, so that it also reaches a run that starts on leaving the backlog."""
    if trigger.kind != TriggerKind.ASSIGNMENT:
        return trigger
    if given_now:
        return replace(trigger, note=given_now)
    assignments = HistoryEntry.objects.filter(issue=trigger.issue, field=HistoryEntry.Field.ASSIGNEE)
    last = assignments.order_by("created_at").last()
    return replace(trigger, note=last.note, author=last.actor) if last and last.note and not last.imported else trigger
