"""What is being done, and for whom: a request, a task or a command. Log lines and audit entries read it."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from uuid import UUID


@dataclass(slots=True)
class Doing:
    """Filled in as it is learnt. The threads of one request share one."""

    request_id: str = ""
    address: str = ""
    fixed_route: str = ""
    request: Any = None  # Django's, which knows its route once that is resolved
    task: str = ""
    command: str = ""
    token_name: str = ""
    by_pairing_code: bool = False
    workspace: UUID | None = None
    actor: UUID | None = None
    run: UUID | None = None

    @property
    def route(self) -> str:
        """The pattern, never the path, which may hold a link's secret or a person's words."""
        match = self.request and self.request.resolver_match
        return f"/{match.route}" if match else self.fixed_route


doing: ContextVar[Doing | None] = ContextVar("doing", default=None)


def now_doing() -> Doing:
    """Outside any request, task or command it is blank, and what is noted on it is forgotten."""
    return doing.get() or Doing()


def note_who(workspace: UUID, actor: UUID, *, run: UUID | None = None, token_name: str = "") -> None:
    now = now_doing()
    now.workspace, now.actor, now.run, now.token_name = workspace, actor, run, token_name
