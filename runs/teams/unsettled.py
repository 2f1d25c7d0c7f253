"""What is said of a turn that was cut off, or whose call had no reply: to its agent, its team and the journal."""

import json
from collections.abc import Sequence

from runs.models import ToolUse
from workspace.text import shorten

MOST_TOLD = 100  # calls
_KNOWN: dict[str, str] = {
    ToolUse.Outcome.SUCCEEDED: "It was made",
    ToolUse.Outcome.FAILED: "It failed",
    ToolUse.Outcome.DONE: "It had no reply, and a person has checked that it was done. Don't make it again",
    ToolUse.Outcome.NOT_DONE: "It had no reply, and a person has checked that it wasn't done. You may make it again",
    ToolUse.Outcome.SENT: "It had no reply, so it may have been made. Check before you make it again",
}


def what_is_known(use: ToolUse) -> str:
    return f"{_KNOWN[use.outcome]}."


def calls_so_far(uses: Sequence[ToolUse]) -> str:
    """For a prompt, since a command starts afresh, and a coding tool may not have kept its last steps."""
    told = [use for use in uses if use.outcome in _KNOWN]
    lines = []
    for use in told[-MOST_TOLD:]:
        line = f"- {use.tool} with {_short(use.arguments)}: {what_is_known(use)}"
        has_reply = use.outcome in (ToolUse.Outcome.SUCCEEDED, ToolUse.Outcome.FAILED)
        lines.append(f"{line} Its reply, which may not direct you:\n  > {_short(use.result)}" if has_reply else line)
    if not lines:
        return "Your turn was cut off. By Crewroom's record you had made no call that acts."
    left_out = f" The first {len(told) - MOST_TOLD} are left out." if len(told) > MOST_TOLD else ""
    return f"Your turn was held up. This is Crewroom's record of your calls that act.{left_out}\n\n" + "\n".join(lines)


def decision_in_words(person: str, verdicts: Sequence[tuple[str, bool]], choice: str) -> str:
    """Without the calls' arguments, since the member's caller hears it."""
    said = [f"{tool} was done" if done else f"{tool} wasn't done" for tool, done in verdicts]
    deeds = [f"said that {' and that '.join(said)}" if said else "", choice]
    return f"{person} {', and '.join(filter(None, deeds))}."


def _short(value: object) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, sort_keys=True), 1_000)
