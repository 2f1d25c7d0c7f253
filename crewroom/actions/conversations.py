"""Keeping a model-API run's messages, in step with its transcript."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from crewroom import protocol
from crewroom.actions.reports import record_report
from crewroom.actions.writing import writing
from runs.models import Conversation, Run
from runs.states import RunStatus
from workspace.precompiled import precompiled


@dataclass(frozen=True)
class Step:
    conversation: UUID
    messages: str
    is_progress: bool = False  # it holds a reply that came under this lease


def store_step(lease: protocol.Lease, step: Step, report: protocol.Report | None, *, workspace_id: UUID) -> bool:
    """With the events up to it, in one transaction. Returns whether the run still holds its lease."""
    with writing(workspace_id):
        run = next(iter(_not_parked(UUID(lease.run), lease.attempt)), None)
        if run is not None:
            _store(run, step)
        if report:
            record_report(report, workspace_id=workspace_id, daemon_id=None)
        return run is not None and run.status in (RunStatus.RUNNING, RunStatus.WAITING)


@precompiled
def _not_parked(run_id: UUID, attempt: int) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_id, attempt=attempt, parked_at=None).only("status")


@precompiled
def _holders(conversation_id: UUID, run_id: UUID) -> QuerySet[Conversation, tuple[UUID, UUID]]:
    return Conversation.objects.filter(Q(pk=conversation_id) | Q(run=run_id)).values_list("pk", "run")


def _store(run: Run, step: Step) -> None:
    fields = {"messages": step.messages}
    conversation, holders = Conversation.objects.filter(pk=step.conversation), dict(_holders(step.conversation, run.pk))
    if holders.get(step.conversation) == run.pk:
        conversation.update(**fields, **({"cuts": 0} if step.is_progress else {}))
    elif not run.has_ended:  # a stopped run doesn't take back what a follow-up has taken over
        if run.pk in holders.values():
            Conversation.objects.filter(run=run).delete()
        if step.conversation in holders:
            conversation.update(run=run, cuts=0, **fields)
        else:
            Conversation.objects.create(pk=step.conversation, run=run, **fields)
