"""What an agent is told of the delivery or event that set an automation off."""

from dataclasses import dataclass

from runs.models import Firing
from runs.trust import AN_AGENT, WEBHOOK, writers_of

MAX_PART = 50_000  # characters of an issue's description, or of a comment


@dataclass(frozen=True)
class Material:
    text: str
    writers: list[str]  # it is quoted unless all of them may direct the agent


def material_of(firing: Firing) -> Material | None:
    """An issue is read when the firing starts, so that text which was deleted meanwhile stays so."""
    if firing.body is not None:
        return Material(firing.body, [WEBHOOK])
    if (issue := firing.about) is None:
        return None
    parts = [f"Issue {issue.key}: {issue.title}", _within_limit(issue.description)]
    # The summary holds what they chose, such as a label's name. The agent itself may have been misled into it.
    writers = {*issue.writers, AN_AGENT if firing.actor and firing.actor.is_agent else str(firing.actor_id)}
    if (comment := firing.comment) and not comment.deleted_at:
        parts += [f"The comment ({comment.pk}):", _within_limit(comment.body)]
        writers.update(writers_of(comment))
    return Material("\n\n".join(filter(None, [firing.summary, *parts])), sorted(writers))


def _within_limit(text: str) -> str:
    return text if len(text) <= MAX_PART else f"{text[:MAX_PART]}\n[Cut here. The rest is on the issue.]"
