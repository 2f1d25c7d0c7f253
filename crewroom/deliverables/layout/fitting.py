"""Making text and tables fit a width. All measures are in points."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from crewroom.deliverables.layout.fonts import width
from crewroom.deliverables.parts import Code, Grid, Outline, Paragraph, Part, Span, Spans
from workspace.errors import TooLarge

MAX_PIECES = 25_000

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese may break after any letter
_WORD = re.compile(f"\n|[{_UNSPACED}][、。，！？：；）」』]* *|[^ \n{_UNSPACED}]+ *| +")
_PADDING = 1.3  # of a cell, both sides together, in ems


def check_size(outline: Outline) -> None:
    """Bounds the time that pages take to lay out."""
    if sum(map(_pieces, outline.parts)) > MAX_PIECES:
        raise TooLarge(
            f"This has over {MAX_PIECES:,} lines, marks and table cells, too many to lay out on pages. "
            "Give the agent the output type report, spreadsheet or json."
        )


def lines(spans: Spans, room: float, size: float) -> list[Spans]:
    """Joined again, the lines are the whole text."""
    found: list[Spans] = [[]]
    used = 0.0
    for word in _words(spans, room, size):
        length = width(word, size) if word.text != "\n" else 0
        spaces = (len(word.text) - len(word.text.rstrip(" "))) * size / 4
        if used and word.text != "\n" and used + length - spaces > room:
            found.append(_take_attached(found[-1], word, room - length, size))
            used = sum(width(each, size) for each in found[-1])
        found[-1].append(word)
        used += length
        if word.text == "\n":
            found.append([])
            used = 0
    return found


def joined(some: Sequence[Spans]) -> Spans:
    words = [word for line in some for word in line]
    if words and words[-1].text == "\n":
        words.pop()
    styled = groupby(words, key=lambda word: replace(word, text=""))
    return [replace(style, text="".join(word.text for word in same)) for style, same in styled]


def largest_size(span: Span, room: float, height: float, sizes: Sequence[int]) -> int:
    """The first size at which the text fits the box, or else the last."""
    return next((size for size in sizes if len(lines([span], room, size)) * size * 1.2 <= height), sizes[-1])


def cut(text: str, room: float, size: float, most_lines: int = 1) -> str:
    found = lines([Span(text)], room - size, size)
    return text if len(found) <= most_lines else f"{joined(found[:most_lines])[0].text.rstrip()}…"


@dataclass(frozen=True)
class Band:
    """As many of a table's columns as can be read side by side."""

    grid: Grid
    widths: list[float]
    numeric: list[bool]


def bands(grid: Grid, room: float, size: float) -> list[Band]:
    """A table that is too wide is divided, and each part begins with its first column."""
    measures = [_measure(grid, at, size) for at in range(len(grid.header))]
    least = [min(each[0], room * 0.45) for each in measures]
    groups = [[0]]
    for at in range(1, len(least)):
        if sum(least[other] for other in groups[-1]) + least[at] > room:
            groups.append([0])
        groups[-1].append(at)
    numeric, found = grid.numeric(), []
    for number, group in enumerate(groups, 1):
        title = f"{grid.title or 'Table'} ({number} of {len(groups)})" if len(groups) > 1 else grid.title
        part = Grid(title, [grid.header[at] for at in group], [[row[at] for at in group] for row in grid.rows])
        widths = _shared(room, [least[at] for at in group], [measures[at][1] for at in group])
        found.append(Band(part, widths, [numeric[at] for at in group]))
    return found


def _pieces(part: Part) -> int:
    match part:
        case Grid():
            return 20 + 10 * len(part.header) + sum(len(value.spans) or 1 for row in part.rows for value in row)
        case Paragraph():
            return len(part.spans) + 3 * (part.number == 1)  # a list takes longer to begin
        case Code():
            return part.text.count("\n") + 1
    return 5


def _measure(grid: Grid, at: int, size: float) -> tuple[float, float]:
    """The least width at which a column can be read, and that at which nothing wraps."""
    name, texts = grid.header[at], {row[at].text[:200] for row in grid.rows}
    words = {word for text in (name, *texts) for word in text.split(" ")}
    longest_word = max(width(Span(word[:40], bold=True), 1) for word in words)
    longest = max((width(Span(text), 1) for text in texts), default=0)
    heading = width(Span(name, bold=True), 1)
    least = max(min(longest_word, 13), min(longest, 9 + longest / 12), heading / 4, 1.5)
    return (least + _PADDING) * size, (max(least, min(max(longest, heading), 60)) + _PADDING) * size


def _shared(room: float, least: list[float], most: list[float]) -> list[float]:
    if sum(most) <= room:
        return [each * room / sum(most) for each in most]
    share = (room - sum(least)) / (sum(most) - sum(least))
    return [low + (high - low) * share for low, high in zip(least, most, strict=True)]


def _take_attached(line: Spans, word: Span, room: float, size: float) -> Spans:
    """A comma after a word in bold, say, doesn't begin a line without it."""
    last = line[-1]
    touches = not last.text.endswith(" ") and replace(last, text="") != replace(word, text="")
    return [line.pop()] if touches and len(line) > 1 and width(last, size) <= room else []


def _words(spans: Spans, room: float, size: float) -> Iterator[Span]:
    for span in spans:
        for text in _WORD.findall(span.text):
            word = replace(span, text=text)
            if len(text) * size < room or width(word, size) <= room:
                yield word
                continue
            # Too long for any line, as an address may be.
            start, used = 0, 0.0
            for at, character in enumerate(text):
                length = width(replace(span, text=character), size)
                if used + length > room and at > start:
                    yield replace(span, text=text[start:at])
                    start, used = at, 0
                used += length
            yield replace(span, text=text[start:])
