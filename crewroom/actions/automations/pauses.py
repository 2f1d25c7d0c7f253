"""Stopping an automation: on a person's word, when its creator or agent goes, or when it keeps failing."""

from django.db.models import QuerySet

from crewroom.actions import audit, events
from crewroom.actions.inbox import tell_of
from runs.models import Automation, Firing
from workspace.models import Audited, Notification

MAX_FAILURES = 3  # in a row


def announce(automation: Automation) -> None:
    for audience in (automation.agent_id, automation.creator_id):
        events.announce_to(automation.workspace_id, audience, "automations")


def pause(automation: Automation, reason: str) -> None:
    automation.paused, automation.paused_reason, automation.next_run_at = True, reason, None
    automation.save(update_fields=["paused", "paused_reason", "next_run_at"])
    announce(automation)


def pause_all(automations: QuerySet[Automation], reason: str) -> None:
    for automation in automations.filter(paused=False):
        pause(automation, reason)


def count_outcome(automation: Automation, firing: Firing, *, failed: bool) -> None:
    """What a colleague started by hand is theirs, and says nothing of how it goes for its creator."""
    if firing.person_id not in (None, automation.creator_id):
        return
    automation.failures = automation.failures + 1 if failed else 0
    automation.save(update_fields=["failures"])
    if automation.failures >= MAX_FAILURES and not automation.paused:
        pause(automation, f"It failed or was refused {MAX_FAILURES} times in a row. Its history says why.")
        audit.record_of_server(
            automation.workspace_id, Audited.AUTOMATION_PAUSED, automation.name, automation.pk, failures=MAX_FAILURES
        )
        tell_of(
            automation.creator,
            Notification.Kind.AUTOMATION_PAUSED,
            actor=automation.worker,
            title=automation.name,
            page=f"automations/{automation.pk}",
        )
