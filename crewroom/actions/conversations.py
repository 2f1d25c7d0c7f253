"""Keeping a model-API run's messages, in step with its transcript."""

from dataclasses import dataclass
from uuid import UUID

from crewroom import protocol
from crewroom.actions.cancel import held_under
from crewroom.actions.reports import record_report
from crewroom.actions.writing import writing
from runs.models import Conversation, Run
from runs.states import RunStatus


@dataclass(frozen=True)
class Step:
    conversation: UUID
    messages: str


def store_step(lease: protocol.Lease, step: Step, report: protocol.Report | None, *, workspace_id: UUID) -> bool:
    """With the events up to it, in one transaction. Returns whether the run still holds its lease."""
    with writing(workspace_id):
        run = held_under(lease, Run.objects.filter(parked_at=None)).only("status").first()
        if run is not None:
            _store(run, step)
        if report:
            record_report(report, workspace_id=workspace_id, runs=Run.objects.filter(workspace=workspace_id))
        return run is not None and run.status in (RunStatus.RUNNING, RunStatus.WAITING)


def _store(run: Run, step: Step) -> None:
    fields = {"messages": step.messages}
    conversation = Conversation.objects.filter(pk=step.conversation)
    if conversation.filter(run=run).update(**fields) or run.has_ended:
        return  # a stopped run doesn't take back what a follow-up has taken over
    Conversation.objects.filter(run=run).delete()
    if not conversation.update(run=run, cuts=0, **fields):
        Conversation.objects.create(pk=step.conversation, run=run, **fields)
