"""Storing what an act did, in its own transaction, for automations to find later. An import never comes here."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from runs.models.automations import Automation, EventKind, TrackerEvent
from runs.principal import AutomationPrincipal, RunPrincipal
from workspace.models import Comment, Issue, Label
from workspace.precompiled import precompiled
from workspace.principal import Principal
from workspace.scopes import Scope


def store_event(
    by: Principal, kind: EventKind, issue: Issue, *, comment: Comment | None = None, added: Iterable[Label] = ()
) -> None:
    if not _any_waiting_for(by.workspace_id, kind=kind):
        return
    labels = {str(label.pk): label.name for label in added or issue.labels.all()}
    event = TrackerEvent(kind=kind, issue=issue, comment=comment, actor=by.actor, labels=labels)
    event.status, event.project_id = issue.status, issue.project_id
    event.may_run = Scope.RUN in by.scopes
    if isinstance(by, RunPrincipal):
        event.chain_id, event.hop, event.run = by.run.chain_id, by.run.hop + 1, by.run
    elif isinstance(by, AutomationPrincipal):
        event.chain_id, event.hop, event.automation_id = by.chain_id, by.hop + 1, by.automation_id
    event.save()


@precompiled
def _any_waiting_for(workspace_id: UUID, *, kind: EventKind) -> QuerySet[Automation, UUID]:
    return Automation.objects.active().filter(workspace=workspace_id, event=kind).values_list("pk", flat=True)[:1]
