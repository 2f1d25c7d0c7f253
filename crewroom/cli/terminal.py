"""Writing for a person at a terminal. All that came from a server passes here, so none of it can steer the terminal."""

import json
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import typer

GUTTER = "│ "  # before others' text, so that none of its lines can pass for one of ours
NARROWEST = 12  # a column that is cut to fit keeps this much

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}m")
# Controls, line separators, what reverses the direction of writing, lone surrogates, and invisible tags.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
_STATES = {
    **dict.fromkeys(("done", "succeeded", "online"), "green"),
    **dict.fromkeys(("in progress", "running", "working"), "cyan"),
    **dict.fromkeys(("in review", "waiting", "unstable", "high"), "yellow"),
    **dict.fromkeys(("blocked", "failed", "interrupted", "offline", "urgent"), "red"),
}
_STATE_COLUMNS = ("Status", "Priority", "Availability", "Workload")


def harmless(text: str) -> str:
    """Keeps lines and tabs."""
    return _UNSAFE.sub(" ", _COLOUR.sub("", text.replace("\r\n", "\n")))


def one_line(text: str) -> str:
    return harmless(text).replace("\n", " ").replace("\t", " ")


def printable(lines: Iterable[str]) -> str:
    return "\n".join(map(one_line, lines))


def say(*lines: str, **style: Any) -> None:
    typer.echo(styled(printable(lines), **style))


def tell(*lines: str, **style: Any) -> None:
    """What is not the command's result, and so stays out of a pipe."""
    typer.echo(styled(printable(lines), **style), err=True)


def say_json(value: Any) -> None:
    typer.echo(json.dumps(value))


def say_quoted(text: str, *, indent: str = "") -> None:
    say(*(f"{indent}{GUTTER}{line}".rstrip() for line in harmless(text).expandtabs(4).split("\n")))


def say_facts(facts: Mapping[str, Any]) -> None:
    """Leaves out the empty ones."""
    rows = [[name, ", ".join(fact) if isinstance(fact, list) else str(fact)] for name, fact in facts.items() if fact]
    say(*aligned(rows))


def say_table(rows: Sequence[Mapping[str, str]], *, cut: Sequence[str] = ()) -> None:
    """On a terminal the `cut` columns give way, in that order, until a row fits on a line."""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    cells = [[heading.upper() for heading in headings], *([one_line(row[h]) for h in headings] for row in rows)]
    widths = _widths(cells)
    for place in (headings.index(heading) for heading in cut if heading in headings and sys.stdout.isatty()):
        excess = sum(widths) + 2 * (len(widths) - 1) - shutil.get_terminal_size().columns
        widths[place] = min(widths[place], max(widths[place] - excess, NARROWEST))
    say(_joined(map(_fitted, cells[0], widths)), dim=True)
    for row in cells[1:]:
        typer.echo(_joined(map(_coloured, headings, map(_fitted, row, widths))))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = _widths(cells)
    return [_joined(map(_fitted, row, widths)) for row in cells]


def styled(text: str, **style: Any) -> str:
    """`typer.echo` takes the style off again for anything but a terminal."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return typer.style(text, **style) if style and not is_plain else text


def in_words(value: str | None) -> str:
    return (value or "").replace("_", " ")


def ago(moment: str) -> str:
    then = datetime.fromisoformat(moment)
    seconds = (datetime.now(UTC) - then).total_seconds()
    if seconds >= 30 * 86400:
        return f"{then.astimezone():%Y-%m-%d}"
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"


def _coloured(heading: str, cell: str) -> str:
    colour = _STATES.get(cell.strip()) if heading in _STATE_COLUMNS else None
    return cell.replace(cell.strip(), styled(cell.strip(), fg=colour)) if colour else cell


def _joined(cells: Iterable[str]) -> str:
    return "  ".join(cells).rstrip()


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(_width, column)) for column in zip(*rows, strict=True)]


def _fitted(text: str, width: int) -> str:
    if _width(text) > width:
        text = text[: 2 * width]
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    seen = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in seen)
