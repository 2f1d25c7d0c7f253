from dataclasses import dataclass
from difflib import unified_diff

MAX_COMPARED_LINES = 2000  # comparing takes quadratic time, so longer texts are shown whole
_KINDS = {"+": "added", "-": "removed", "@": "gap"}


@dataclass(frozen=True)
class DiffLine:
    kind: str
    text: str


def compare(old: str, new: str) -> list[DiffLine]:
    before, after = old.splitlines(), new.splitlines()
    if len(before) + len(after) > MAX_COMPARED_LINES:
        lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    else:
        lines = list(unified_diff(before, after, lineterm=""))[3:]
    return [DiffLine(_KINDS.get(line[0], "same"), "⋯" if line[0] == "@" else f"{line[0]} {line[1:]}") for line in lines]
