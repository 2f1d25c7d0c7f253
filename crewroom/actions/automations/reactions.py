"""A stored tracker event becomes a firing of each automation that listens for it."""

from django.db.models import Q, QuerySet

from crewroom.actions.automations import queue
from crewroom.actions.automations.pauses import announce
from crewroom.actions.writing import writing
from runs.models import Automation, TrackerEvent
from runs.models.automations import Cause, EventKind
from workspace.scopes import Scope

_NARROW_TOKEN = f"It was done with an API token that lacks the scope {Scope.RUN}."


def react_to(event: TrackerEvent) -> None:
    with writing(event.issue.workspace_id):
        if not TrackerEvent.objects.filter(pk=event.pk).delete()[0]:
            return  # another sweeper has
        for automation in _listening_for(event):
            if not event.may_run:
                queue.skip(automation, Cause.EVENT, _in_words(event), _NARROW_TOKEN)
                continue
            if queue.pending(automation).count() >= queue.MAX_PENDING:
                queue.skip(automation, Cause.EVENT, _in_words(event), f"{queue.MAX_PENDING} were waiting already.")
                continue
            automation.firings.create(
                cause=Cause.EVENT,
                summary=_in_words(event),
                about=event.issue,
                comment_id=event.comment_id,
                actor_id=event.actor_id,
                chain_id=event.chain_id,
                hop=event.hop,
            )
            announce(automation)


def _listening_for(event: TrackerEvent) -> QuerySet[Automation]:
    """As an agent's comment never wakes that agent, an automation's own issue or run never sets it off."""
    listening = Automation.objects.active().filter(
        Q(filter_project=None) | Q(filter_project=event.project_id),
        Q(filter_label=None) | Q(filter_label__in=list(event.labels)),
        Q(filter_status=None) | Q(filter_status=event.status),
        workspace=event.issue.workspace_id,
        event=event.kind,
    )
    if event.run_id:
        listening = listening.exclude(firings__run=event.run_id)
        listening = listening.exclude(firings__team_run__runs=event.run_id)
    if event.automation_id:
        listening = listening.exclude(pk=event.automation_id)
    return listening.order_by("created_at")


def _in_words(event: TrackerEvent) -> str:
    key = event.issue.key
    did: dict[str, str] = {
        EventKind.ISSUE_CREATED: f"opened {key}",
        EventKind.STATUS_CHANGED: f"moved {key} to {event.get_status_display()}",
        EventKind.LABEL_ADDED: f"labelled {key} {', '.join(sorted(event.labels.values()))}",
        EventKind.ASSIGNEE_CHANGED: f"changed the assignee of {key}",
        EventKind.COMMENT_POSTED: f"commented on {key}",
    }
    return f"{event.actor.name} {did[event.kind]}"
