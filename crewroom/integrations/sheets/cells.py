"""What a CSV file and a workbook both come to: numbered rows of text, within the limits."""

from collections.abc import Iterable

from crewroom.integrations.reading import Broken
from crewroom.integrations.tables import HEADER_WITHIN

MAX_ROWS = 50_000
MAX_COLUMNS = 200
MAX_CELLS = 1_000_000
MAX_CHARACTERS = 50_000_000
TOO_MANY_ROWS = f"A sheet can have at most {MAX_ROWS:,} rows. Split it into several batches."

type Line = tuple[int, list[str]]  # the sheet's own number for a row, and its cells


class Number(str):
    """A workbook's number, whose decimal mark is a point."""

    __slots__ = ()


class Uncalculated(str):
    """A workbook's formula that has no value, or an error such as #N/A in its place."""

    __slots__ = ()


def filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def within_limits(lines: Iterable[Line]) -> list[Line]:
    """Without the empty ones. It stops reading at the first limit."""
    kept: list[Line] = []
    size = characters = 0
    for number, cells in lines:
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            continue
        kept.append((number, cells))
        size, characters = size + len(cells), characters + sum(map(len, cells))
        if len(kept) > MAX_ROWS + HEADER_WITHIN:
            raise Broken(TOO_MANY_ROWS)
        if len(cells) > MAX_COLUMNS:
            raise Broken(f"A sheet can have at most {MAX_COLUMNS} columns, and row {number} has more.")
        if size > MAX_CELLS or characters > MAX_CHARACTERS:
            raise Broken(
                f"A sheet can have at most {MAX_CELLS:,} cells and {MAX_CHARACTERS:,} characters. "
                "Remove the columns that you don't need, or split it."
            )
    return kept


def column_letter(place: int) -> str:
    """0 is A, and 26 is AA."""
    return (column_letter(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
