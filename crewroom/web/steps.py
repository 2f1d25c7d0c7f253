"""A run's events as the steps that a person reads: pieces of text joined, and each tool call in its latest state."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from crewroom import protocol
from crewroom.web.diffs import DiffLine, compare
from runs.models import Approval, RunEvent
from workspace import markdown
from workspace.tokens import digest

MAX_JOINED = 400  # events in one step, which is rendered again while it grows
MAX_JOINED_CHARACTERS = 50_000
# Control, zero-width and direction characters, with which a command could look like another.
_UNSEEN = re.compile("[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u200b-\\u200f\\u2028-\\u202e\\u2060-\\u2069\\ufeff]")
_ICONS = {
    "read": "file-text",
    "edit": "file-pen-line",
    "delete": "trash-2",
    "search": "search",
    "execute": "terminal",
    "fetch": "globe",
    "push": "upload",
}


@dataclass
class Step:
    key: str
    kind: str
    seq: int
    item: Any

    @property
    def html(self) -> SafeString:
        return markdown.render(self.item, is_shown_once=True)


@dataclass(frozen=True)
class Call:
    call: protocol.ToolCall

    @property
    def icon(self) -> str:
        return _ICONS.get(self.call.action, "wrench")

    @property
    def title(self) -> str:
        return visible(self.call.title)

    @property
    def arguments(self) -> list[tuple[str, str]]:
        given = self.call.input or {}
        return [
            (visible(name), visible(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))
            for name, value in (given if isinstance(given, dict) else {"input": given}).items()
        ]

    @property
    def diffs(self) -> list[tuple[str, list[DiffLine]]]:
        return [(diff.path, compare(diff.old or "", diff.new)) for diff in self.call.diffs]


@dataclass(frozen=True)
class ApprovalCard:
    approval: Approval
    call: Call
    may_decide: bool


def approval_card(approval: Approval, *, may_decide: bool) -> ApprovalCard:
    return ApprovalCard(approval, Call(protocol.ToolCall.model_validate(approval.call)), may_decide)


class Steps:
    """`resume_from` is the event from which to ask next: the start of the last step, if it may still grow."""

    def __init__(self, rows: Iterable[RunEvent], *, first_seq: int) -> None:
        self._steps: dict[str, Step] = {}
        self._growing: Step | None = None
        self.resume_from = first_seq
        for row in rows:
            self._take(row.seq, protocol.events.validate_python(row.data))
            self.resume_from = self._growing.seq if self._growing else row.seq + 1

    def __iter__(self) -> Iterator[Step]:
        return (step for step in self._steps.values() if not isinstance(step.item, str) or step.item.strip())

    def _take(self, seq: int, event: protocol.Event) -> None:
        growing, self._growing = self._growing, None
        match event:
            case protocol.Text():
                joins = growing and growing.kind == event.kind and seq - growing.seq < MAX_JOINED
                if growing and joins and len(growing.item) < MAX_JOINED_CHARACTERS:
                    growing.item += event.text
                    self._growing = growing
                else:
                    self._growing = self._put(f"at-{seq}", event.kind, seq, event.text)
            case protocol.ToolCall():
                self._put(f"call-{digest(event.id)[:12]}", "call", seq, Call(event))
            case protocol.Plan():
                self._put("plan", "plan", seq, event.entries)
            case protocol.Notice():
                self._put(f"at-{seq}", "notice", seq, event.text)
            case protocol.Blocked():
                self._put(f"at-{seq}", "blocked", seq, event)
            case protocol.Committed():
                self._put(f"at-{seq}", "committed", seq, event)
            case protocol.Session(resumed=True):
                self._put(f"at-{seq}", "notice", seq, "Continuing the earlier conversation")
            case protocol.PermissionAnswered(allowed=bool()):
                self._put(f"at-{seq}", "decision", seq, event)
            case _:
                self._growing = growing  # an event that isn't shown doesn't split a sentence

    def _put(self, key: str, kind: str, seq: int, item: Any) -> Step:
        self._steps[key] = Step(key, kind, seq, item)
        return self._steps[key]


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda unseen: f"\\u{ord(unseen[0]):04x}", text)
