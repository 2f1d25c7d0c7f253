"""Whose words an agent may take as its own people's, and why other words make its run untrusted."""

from collections.abc import Collection
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet

from agents.config import Access
from agents.models import Agent
from runs.models import Run
from runs.principal import RunPrincipal
from workspace.models import Attachment, ChatMessage, Comment, HistoryEntry, Member
from workspace.models.issues import IMPORTED
from workspace.precompiled import prepared
from workspace.principal import Principal

# Among a text's writers, these stand for no one who could vouch for it.
WEBHOOK, GITHUB, MISLED, AN_AGENT = "webhook", "github", "misled", "agent"
_BECAUSE = {
    GITHUB: "from a pull request on GitHub",
    WEBHOOK: "from a webhook",
    IMPORTED: "that was imported",
    MISLED: "written by an untrusted run",
}


def is_untrusted(by: Principal) -> bool:
    """As of now: the run may have read something since this request came in."""
    if not isinstance(by, RunPrincipal):
        return False
    return by.run.untrusted or bool(_if_untrusted(by.run.pk))


@prepared
def _if_untrusted(run_id: UUID) -> QuerySet[Run, UUID]:
    return Run.objects.filter(pk=run_id, untrusted=True).values_list("pk", flat=True)


def as_writer(by: Principal) -> list[str]:
    """What joins a text's writers when they write in it."""
    return [str(by.actor.pk), *[MISLED] * is_untrusted(by)]


def writers_of(made: Comment | ChatMessage | Attachment) -> list[str]:
    author = made.uploader_id if isinstance(made, Attachment) else made.author_id
    return [str(author), *[IMPORTED] * made.imported, *[MISLED] * made.untrusted]


def writers_of_change(entry: HistoryEntry) -> list[str]:
    """The history doesn't keep whether an agent was trusted, so the words that one chose never are."""
    has_words = entry.note or entry.field in (HistoryEntry.Field.LABELS, HistoryEntry.Field.ATTACHMENTS)
    if entry.imported:
        return [IMPORTED]
    return [AN_AGENT if entry.actor.is_agent else str(entry.actor_id)] if has_words else []


class Trust:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def doubt(self, what: str, writers: Collection[str]) -> str:
        """A phrase such as "a comment that was imported", or nothing if all its writers may direct the agent."""
        if self._trusted.issuperset(writers):
            return ""
        known = (because for mark, because in _BECAUSE.items() if mark in writers)
        return f"{what} {next(known, 'by an agent or by someone outside its Access')}"

    @cached_property
    def _trusted(self) -> set[str]:
        """The agent itself, and the people within its Access."""
        agent = self._agent
        people = [agent.owner_id]
        if agent.config.access == Access.SPECIFIC:
            people += agent.config.allowed_members
        elif agent.config.access == Access.WORKSPACE:
            people += Member.objects.filter(workspace=agent.workspace_id, removed_at=None).values_list("pk", flat=True)
        return {str(pk) for pk in (agent.pk, *people)}
