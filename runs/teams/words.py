"""The journal's entries, as the agents whom they concern read them. Pure."""

import json
from collections.abc import Mapping
from uuid import UUID

from pydantic import JsonValue

from agents.teams.rules import HAND_OFF
from runs.models import Entry, Turn

_WITHOUT_ANSWER: dict[str, str] = {
    Turn.Outcome.FAILED: "failed",
    Turn.Outcome.CANCELLED: "was stopped",
    Turn.Outcome.REFUSED: "couldn't be started",
    Turn.Outcome.ABSENT: "was absent",
    Turn.Outcome.LATE: "was late",
}


def how_it_ended(outcome: str) -> str:
    return _WITHOUT_ANSWER[outcome]


def gaps_in(last_turns: Mapping[UUID, str], names: Mapping[UUID, str]) -> str:
    """Each member whose last turn gave no answer. One that was refused isn't named, since it may be hidden."""
    gaps = [
        f"{names[agent] if agent in names and outcome != Turn.Outcome.REFUSED else 'A member'} {how_it_ended(outcome)}."
        for agent, outcome in last_turns.items()
        if outcome != Turn.Outcome.SUCCEEDED
    ]
    return " ".join(gaps[:10])


def in_words(entry: Entry) -> str:
    match entry.kind:
        case Entry.Kind.MESSAGE:
            return f"The message {entry.name}:\n\n{_shown(entry.value)}"
        case Entry.Kind.DELEGATION if entry.name == HAND_OFF:
            return str(entry.value)
        case Entry.Kind.DELEGATION:
            return f"The task {entry.name}:\n\n{_shown(entry.value)}"
        case Entry.Kind.WRITE:
            return (
                f"Your write of the shared key {entry.name} was refused, since another member's took effect first. "
                f"Read it again, and write again if that is still needed. You had written:\n\n{_shown(entry.value)}"
            )
    is_typed = entry.name not in ("", HAND_OFF)
    what = f"The result of {entry.name}" if is_typed else "Its answer"
    if is_typed and entry.outcome == Turn.Outcome.FAILED:
        return f"{what} is missing: it failed."  # the reason can quote the very words that `expect` keeps out
    if entry.outcome != Turn.Outcome.SUCCEEDED:
        return f"{what} is missing: it {how_it_ended(entry.outcome)}. {entry.detail}"
    return f"{what}:\n\n{entry.value if isinstance(entry.value, str) else _shown(entry.value)}"


def _shown(value: JsonValue) -> str:
    return f"```json\n{json.dumps(value, ensure_ascii=False)}\n```"
