"""What is drawn in and between the lanes of a team's run."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from uuid import UUID

from pydantic import JsonValue

from agents.teams.rules import HAND_OFF
from crewroom.web.steps import visible
from runs.models import Entry, ToolUse, Turn
from workspace.models import Actor
from workspace.text import shorten

MOST_SHOWN = 2000  # characters of a value; the run's own page has all of it
PENDING = "pending"
_KINDS: dict[str, tuple[str, str]] = {
    Entry.Kind.MESSAGE: ("Message", "message-circle"),
    Entry.Kind.DELEGATION: ("Delegation", "arrow-right"),
    Entry.Kind.RESULT: ("Result", "reply"),
    Entry.Kind.REPORT: ("Answer", "reply"),
    Entry.Kind.WRITE: ("Write", "pencil"),
}
_FAULTS: dict[str, str] = {
    "rejected": "Rejected",
    "stale": "Stale write",
    Turn.Outcome.FAILED: "Failed",
    Turn.Outcome.CANCELLED: "Stopped",
    Turn.Outcome.REFUSED: "Not started",
    Turn.Outcome.ABSENT: "Absent",
    Turn.Outcome.LATE: "Late",
}


@dataclass(frozen=True)
class Shown:
    value: JsonValue

    @cached_property
    def _whole(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, ensure_ascii=False, indent=2)

    @property
    def _compact(self) -> str:
        return json.dumps(self.value, ensure_ascii=False)

    @property
    def text(self) -> str:
        return visible(self._whole[:MOST_SHOWN]) + "…" * self.is_cut

    @property
    def is_cut(self) -> bool:
        return len(self._whole) > MOST_SHOWN

    @property
    def line(self) -> str:
        return visible(shorten(self.value if isinstance(self.value, str) else self._compact, 140))


@dataclass
class Arrow:
    """A message, a delegation, an answer or a write. A party that is hidden from the reader is None."""

    kind: str
    name: str
    sender: Actor | None
    recipient: Actor | None
    value: JsonValue
    outcome: str
    detail: str
    untrusted: bool
    run_id: UUID | None  # whose page has all of the value
    id: str = ""

    @cached_property
    def shown(self) -> Shown:
        return Shown(self.value)

    @property
    def noun(self) -> str:
        if self.name == HAND_OFF:
            return "Hand-off" if self.kind == Entry.Kind.DELEGATION else "Answer"
        return _KINDS[self.kind][0]

    @property
    def declared_name(self) -> str:
        return "" if self.name == HAND_OFF else self.name

    @property
    def glyph(self) -> str:
        return "ban" if self.fault else _KINDS[self.kind][1]

    @property
    def fault(self) -> str:
        return _FAULTS.get(self.outcome, "")

    @property
    def is_addressed(self) -> bool:
        return self.recipient is not None or not (self.kind == Entry.Kind.WRITE or self.outcome == "rejected")


@dataclass(frozen=True)
class Call:
    use: ToolUse

    @cached_property
    def arguments(self) -> Shown:
        return Shown(self.use.arguments)

    @property
    def result(self) -> str:
        return visible(shorten(self.use.result, MOST_SHOWN // 4))


@dataclass
class Part:
    """A turn's card. A turn that delegates has another below, for what it does with the results."""

    turn: Turn
    agent: Actor
    number: int
    level: int  # how far down in its round
    since: datetime | None = None
    reason: str = ""  # on the last part alone
    is_last: bool = False
    calls: list[Call] = field(default_factory=list)
    more_calls: int = 0
    had_refusal: bool = False  # in any part of its turn
    decisions: list[str] = field(default_factory=list)  # of people, when it was cut off

    @property
    def id(self) -> str:
        return f"turn-{self.turn.pk}-{self.number}"

    @cached_property
    def state(self) -> tuple[str, str]:
        """As a run's status, and in words."""
        run = self.turn.run
        if not self.is_last:
            return "pending", "Delegated"
        if run is None or self.turn.outcome in (Turn.Outcome.ABSENT, Turn.Outcome.LATE):
            return "failed", _FAULTS.get(self.turn.outcome, "")
        if run.awaits_team and not run.has_ended:
            return "queued", "Delegated"
        return ("failed", "Failed") if self.turn.outcome == "failed" else (run.status, run.get_status_display())

    @property
    def is_untrusted(self) -> bool:
        run = self.turn.run
        by_then = self.is_last or any(call.use.untrusted for call in self.calls)
        return bool(run and run.readable and run.untrusted and by_then)

    @cached_property
    def answer(self) -> Shown | None:
        run = self.turn.run
        return Shown(run.output) if self.is_last and run and run.has_ended and run.output else None
