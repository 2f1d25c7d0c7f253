"""An export's chats and runs. They come as records of the past: none is queued, resumed or leased."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from agents.models import AgentVersion
from crewroom.actions.imports.target import Skip, Target, need
from crewroom.integrations.records import ChatRecord, EventRecord, MessageRecord, RunRecord
from crewroom.integrations.staging import Staged
from runs.models import Approval, Chain, Result, Run, RunEvent, ToolUse
from runs.models.events import as_json
from runs.states import ENDED, RunStatus
from workspace.models import Actor, Attachment, Chat, ChatMessage, Comment

_LINKED = {"id", "agent", "person", "issue", "chat", "answer", "version"}
_PARTS = {"approvals", "tool_uses", "input_files", "result"}


def write_chats(target: Target, batch: list[Staged[ChatRecord]]) -> None:
    """An export holds only its maker's chats, so they are the importer's, who has the file."""

    def build(pk: UUID, chat: ChatRecord) -> Chat:
        times = chat.model_dump(include={"title", "created_at", "updated_at"})
        return Chat(id=pk, person=target.by.member, agent_id=_agent(target, chat.agent), **times)

    target.insert(Chat, target.absent(Chat, batch), build)


def write_messages(target: Target, batch: list[Staged[MessageRecord]]) -> None:
    chats = _own_chats(target, (staged.record.chat for staged in batch))

    def build(pk: UUID, message: MessageRecord) -> ChatMessage:
        linked = {"chat_id": need(chats, message.chat, "chat"), "author_id": target.actor(message.author)}
        return ChatMessage(id=pk, body=message.body, created_at=message.created_at, imported=True, **linked)

    target.insert(ChatMessage, target.absent(ChatMessage, batch), build)


def write_runs(target: Target, batch: list[Staged[RunRecord]]) -> None:
    new = target.absent(Run, batch)
    issues = target.issue_ids(staged.record.issue for staged in batch)
    chats = _own_chats(target, (staged.record.chat for staged in batch))

    def build(pk: UUID, record: RunRecord) -> Run:
        subject: dict[str, object] = {}
        if record.chat:
            subject["chat_id"] = need(chats, record.chat, "chat")
        elif record.issue:
            subject["issue_id"] = need(issues, record.issue, "issue")
        agent = _agent(target, record.agent)
        person = None if record.chat else target.of_kind(Actor.Kind.PERSON, record.person)
        if person is None and not record.chat:
            new[pk].note = "The person that it was for isn't a member, so it stands under your name."
        fields = record.model_dump(exclude=_LINKED | _PARTS)
        if record.status not in ENDED:
            ended = record.claimed_at or record.created_at
            fields |= {
                "status": RunStatus.CANCELLED,
                "reason": "It hadn't ended when it was exported.",
                "finished_at": ended,
            }
        answers = Comment.objects.filter(issue=issues.get(record.issue), run=None)
        return Run(
            id=pk,
            workspace=target.workspace,
            agent_id=agent,
            person_id=person or target.by.member.pk,
            chain=Chain.objects.create(person_id=person or target.by.member.pk, run_count=1),
            version=AgentVersion.objects.filter(agent=agent, number=record.version or 0).first(),
            answer=answers.filter(pk=target.local(record.answer)).first() if record.answer else None,
            **subject,
            **fields,
        )

    made = target.insert(Run, new, build)
    for run in made:
        _write_input_and_result(target, run, new[run.pk].record)
    ToolUse.objects.bulk_create(
        ToolUse(run=run, **as_json(use)) for run in made for use in new[run.pk].record.tool_uses
    )
    Approval.objects.bulk_create(
        Approval(
            run=run,
            call=as_json(approval.call),
            decided_by=target.find(approval.decided_by),
            closed=True,
            **approval.model_dump(include={"kind", "key", "allowed", "created_at"}),
        )
        for run in made
        for approval in new[run.pk].record.approvals
    )


def _write_input_and_result(target: Target, run: Run, record: RunRecord) -> None:
    if record.input_files:
        files = Attachment.objects.filter(workspace=target.workspace, uid__in=record.input_files)
        # A file's id alone must not open someone's draft, or a hidden agent's input.
        run.input_files.add(*files.filter(Q(issue__isnull=False) | Q(imported=True)))
    if result := record.result:
        Result.objects.create(run=run, reviewer=target.find(result.reviewer), **result.model_dump(exclude={"reviewer"}))


def write_events(target: Target, batch: list[Staged[EventRecord]]) -> None:
    local = {staged.record.run: target.local(staged.record.run) for staged in batch}
    there = set(Run.objects.filter(workspace=target.workspace, pk__in=local.values()).values_list("pk", flat=True))
    events = []
    for staged in batch:
        event = staged.record
        if local[event.run] in there:
            events.append(
                RunEvent(
                    run_id=local[event.run],
                    seq=event.seq,
                    kind=event.data.kind,
                    data=as_json(event.data),
                    created_at=event.created_at,
                )
            )
        else:
            staged.skip("Its run isn't in the file, or was skipped.")
    RunEvent.objects.bulk_create(events, ignore_conflicts=True)


def _agent(target: Target, portable: UUID) -> UUID:
    if agent := target.of_kind(Actor.Kind.AGENT, portable):
        return agent
    raise Skip("Its agent isn't in the file.")


def _own_chats(target: Target, portable: Iterable[UUID | None]) -> dict[UUID, UUID]:
    by_local = {target.local(chat): chat for chat in portable if chat}
    return {
        by_local[pk]: pk
        for pk in Chat.objects.visible_to(target.by).filter(pk__in=by_local).values_list("pk", flat=True)
    }
