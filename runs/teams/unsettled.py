"""What is said of a turn that was cut off, or whose call had no reply: to its agent, its team and the journal."""

import json
from collections.abc import Sequence

from runs.models import ToolUse
from runs.repeats import reply_of, what_is_known
from workspace.text import shorten

MOST_TOLD = 100  # calls


def calls_so_far(uses: Sequence[ToolUse]) -> str:
    """For a prompt, since a command starts afresh, and a coding tool may not have kept its last steps."""
    told = [use for use in uses if use.outcome not in (ToolUse.Outcome.REFUSED, ToolUse.Outcome.HELD)]
    lines = []
    for use in told[-MOST_TOLD:]:
        line = f"- {use.tool} with {_short(use.arguments)}: {what_is_known(use)}"
        reply = reply_of(use)
        lines.append(f"{line} Its reply, which may not direct you:\n  > {_short(reply)}" if reply else line)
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
