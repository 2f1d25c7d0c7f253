"""A sheet of an xlsx workbook, with the values that its cells show. Imported on first use."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL

from agents.contract import FormField
from crewroom.integrations.reading import Broken
from crewroom.integrations.sheets.cells import MAX_CELLS, Line, Number, Uncalculated, within_limits
from crewroom.integrations.sheets.headers import fields_named, find_header
from crewroom.integrations.sheets.unpacking import check_unpacking
from crewroom.integrations.tables import HEADER_WITHIN

MAX_SHEETS = 100
MAX_BLANKS = 10 * MAX_CELLS
EXACT_DIGITS = 15  # Excel makes zeros of the rest
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # how Excel writes a control character


def read_workbook(path: Path, form: Sequence[FormField], chosen: str) -> tuple[list[str], str, list[Line]]:
    """The sheets that hold anything; the one that is read, unless a person must choose; and its rows."""
    try:
        check_unpacking(path)
        with path.open("rb") as file, closing(_open(file, values=True)) as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if len(shown) > MAX_SHEETS:
                raise Broken(f"A workbook can have at most {MAX_SHEETS} sheets.")
            heads = {sheet.title: list(islice(_lines(sheet, set()), HEADER_WITHIN)) for sheet in shown}
            named = {name: fields_named(find_header(head, form)[1], form) for name, head in heads.items() if head}
            likely = [chosen] if chosen else [name for name in named if named[name] == max(named.values())]
            if len(likely) != 1 or likely[0] not in named:
                return list(named), "", []
            valueless: set[tuple[int, int]] = set()
            lines = within_limits(_lines(book[likely[0]], valueless))
        return list(named), likely[0], _with_formulas(path, likely[0], lines, valueless) if valueless else lines
    except Broken:
        raise
    except Exception:  # openpyxl raises whatever a damaged part happens to cause
        raise Broken("This is not an xlsx workbook, or it is damaged. Save it again as xlsx or “CSV UTF-8”.") from None


def _open(file: Any, *, values: bool) -> Any:
    return load_workbook(file, read_only=True, data_only=values, keep_links=False)


def _rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs state too small a size
    seen = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if (seen := seen + len(cells) + 1) > MAX_BLANKS:
            raise Broken(f"The sheet {sheet.title} spans over {MAX_BLANKS:,} cells. Copy its table to a new workbook.")
        if cells:
            yield number, cells


def _lines(sheet: Any, valueless: set[tuple[int, int]]) -> Iterator[Line]:
    for number, cells in _rows(sheet):
        for cell in cells if len(valueless) < MAX_CELLS else ():
            if cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n":
                valueless.add((number, cell.column))
        if any(texts := ["" if cell.value is None else _text(cell) for cell in cells]):
            yield number, texts


def _with_formulas(path: Path, name: str, lines: list[Line], valueless: set[tuple[int, int]]) -> list[Line]:
    """A program that writes formulas without working them out leaves cells that only look empty."""
    by_number = dict(lines)
    with path.open("rb") as file, closing(_open(file, values=False)) as book:
        for number, cells in _rows(book[name]):
            for cell in cells:
                if cell.data_type == "f" and (number, cell.column) in valueless:
                    texts = by_number.setdefault(number, [])
                    texts += [""] * (cell.column - len(texts))
                    texts[cell.column - 1] = Uncalculated(cell.value if isinstance(cell.value, str) else "=")
    return within_limits(sorted(by_number.items()))


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        if cell.data_type == "e":
            return Uncalculated(value)
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16) or 0xFFFD), value).strip()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        if abs(value) >= 10**EXACT_DIGITS:
            return f"{value:.5E}"
        if value == int(value):
            return Number(str(int(value)).zfill(_padding(cell.number_format)))
        return Number(f"{value:.{EXACT_DIGITS}g}")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


@lru_cache(maxsize=256)
def _padding(number_format: str) -> int:
    """The digits that a format such as 000000000 or 0#" "##" "## always shows."""
    digits = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]|[ -]', "", number_format.partition(";")[0])
    return len(digits) if re.fullmatch(r"0[0#]{0,40}", digits) else 0
