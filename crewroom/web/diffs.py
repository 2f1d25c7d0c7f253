from dataclasses import dataclass
from difflib import unified_diff

MAX_COMPARED_LINES = 2000  # comparing takes quadratic time, so longer texts are shown whole
_CONTEXT = 3
_KINDS = {"+": "added", "-": "removed", "@": "gap"}


@dataclass(frozen=True)
class DiffLine:
    kind: str
    text: str


@dataclass(frozen=True)
class Difference:
    label: str
    lines: list[DiffLine]
    note: str = ""


def compare(old: str, new: str) -> list[DiffLine]:
    before, after = old.splitlines(), new.splitlines()
    start = _same_lines(before, after)
    end = _same_lines(before[start:][::-1], after[start:][::-1])
    start, end = max(start - _CONTEXT, 0), max(end - _CONTEXT, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    if len(before) + len(after) > MAX_COMPARED_LINES:
        lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    else:
        lines = list(unified_diff(before, after, lineterm=""))[3:]
    return [DiffLine(_KINDS.get(line[0], "same"), "⋯" if line[0] == "@" else f"{line[0]} {line[1:]}") for line in lines]


def _same_lines(before: list[str], after: list[str]) -> int:
    pairs = enumerate(zip(before, after, strict=False))
    return next((place for place, (old, new) in pairs if old != new), min(len(before), len(after)))
