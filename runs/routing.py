"""Which agents an act addresses. Pure: whether they may run is for the gate to say."""

from uuid import UUID

from agents.directory import Mentioned
from runs.states import RefusalCode, TriggerKind
from runs.triggers import Outcome
from workspace.models import Actor, Status

MAX_NAME_REFUSALS = 5
_ASSIGNEE_LISTENS = (Status.TODO, Status.IN_PROGRESS, Status.BLOCKED)
NOT_TO_BE_WORKED_ON = (Status.BACKLOG, Status.DONE, Status.CANCELLED)


def addressed_by_comment(
    *, author: Actor, mentioned: Mentioned, replies_to: Actor | None, assignee: Actor | None, status: str
) -> dict[UUID, TriggerKind]:
    addressed = {actor.pk: TriggerKind.MENTION for actor in mentioned.actors.values() if actor.can_be_run}
    if author.is_agent:
        return addressed
    if replies_to:
        if replies_to.can_be_run:
            addressed.setdefault(replies_to.pk, TriggerKind.REPLY)
    elif assignee and assignee.can_be_run and not mentioned.anyone and status in _ASSIGNEE_LISTENS:
        addressed[assignee.pk] = TriggerKind.COMMENT
    return addressed


def starts_assignee(*, newly_assigned: bool, old_status: str | None, status: str) -> bool:
    if newly_assigned:
        return status != Status.BACKLOG
    return old_status == Status.BACKLOG and status not in NOT_TO_BE_WORKED_ON


def refusals_for_names(mentioned: Mentioned) -> list[Outcome]:
    ambiguous = [
        Outcome(
            refusal=RefusalCode.AMBIGUOUS_NAME,
            reason=f"@{typed} could be {' or '.join(f'@{actor.slug}' for actor in choices)}. Mention the one you mean.",
        )
        for typed, choices in mentioned.ambiguous.items()
    ]
    # A hidden agent gets these very words, so they must not hint that it exists.
    unknown = [
        Outcome(
            refusal=RefusalCode.UNKNOWN_NAME,
            reason=f"No one you can mention is called @{typed}. Type @ to see who you can.",
        )
        for typed in mentioned.unknown
    ]
    return [*ambiguous, *unknown][:MAX_NAME_REFUSALS]
