"""An xlsx file: a sheet for each table, with its header frozen and filtered."""

import io
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import cast

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from crewroom.deliverables.layout import colors
from crewroom.deliverables.office.cells import number_format, put_text
from crewroom.deliverables.office.sheet_names import sheet_names
from crewroom.deliverables.parts import Grid, Outline, Span, Value
from workspace.errors import TooLarge

MAX_SHEETS = 200
MAX_WIDTH = 60  # characters
MAX_IN_CELL = 15_000  # well under Excel's 32,767, which counts an emoji twice
LINE_HEIGHT, MAX_HEIGHT = 13.5, 409  # points


def render(outline: Outline) -> bytes:
    grids = [part for part in outline.parts if isinstance(part, Grid)]
    if len(grids) > MAX_SHEETS:
        raise TooLarge(f"This would take over {MAX_SHEETS} sheets. Give the agent another output type, such as json.")
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.title, book.properties.subject = outline.title[:255], outline.subtitle[:255]
    book.properties.creator = outline.byline
    for style in _styles():
        book.add_named_style(style)
    for name, grid in zip(sheet_names(outline), grids, strict=True):
        _fill(book.create_sheet(name), grid)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _styles() -> Iterator[NamedStyle]:
    border = Border(bottom=Side("thin", color=colors.LINE))
    text = {"name": "Arial", "size": 10}
    for suffix, side in (("", "left"), (" right", "right")):
        yield NamedStyle(
            f"Header{suffix}",
            Font(**text, bold=True, color=colors.WHITE),  # type: ignore[arg-type]
            PatternFill("solid", fgColor=colors.COVER),
            alignment=Alignment(side, "center", wrap_text=True, indent=1 + (side == "right")),  # clear of the filter
        )
    for name, side, color in (
        ("Words", "left", colors.TEXT),
        ("Figure", "right", colors.TEXT),
        ("Link", "left", colors.ACCENT),
    ):
        alignment = Alignment(side, "center", wrap_text=side == "left", indent=1 + (side == "right"))
        yield NamedStyle(name, Font(**text, color=color), border=border, alignment=alignment)  # type: ignore[arg-type]


def _fill(sheet: Worksheet, grid: Grid) -> None:
    rows, numeric = [piece for row in grid.rows for piece in _within_limit(row)], grid.numeric()
    widths = [
        min(max(min(_length(name) + 3, 28), *(_length(row[at].text) for row in rows), 6), MAX_WIDTH)
        for at, name in enumerate(grid.header)
    ]
    for at, name in enumerate(grid.header):
        cell = cast(Cell, sheet.cell(1, at + 1))
        cell.style = "Header right" if numeric[at] else "Header"
        put_text(cell, name)
        sheet.column_dimensions[get_column_letter(at + 1)].width = widths[at] * 1.05 + 4
    sheet.row_dimensions[1].height = _height(grid.header, widths) + 4
    for number, row in enumerate(rows, 2):
        for at, value in enumerate(row):
            _put(cast(Cell, sheet.cell(number, at + 1)), value, numeric[at])
        sheet.row_dimensions[number].height = _height([value.text for value in row], widths)
    sheet.freeze_panes = "B2" if sum(widths) > 150 and widths[0] < 40 else "A2"
    sheet.auto_filter.ref = sheet.dimensions
    sheet.sheet_view.showGridLines = False
    sheet.print_title_rows = "1:1"
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.fitToHeight, sheet.page_setup.fitToWidth = 0, math.ceil((sum(widths) + 4 * len(widths)) / 170)
    sheet.page_setup.orientation = "landscape" if sum(widths) > 70 else "portrait"


def _put(cell: Cell, value: Value, in_numbers: bool) -> None:
    links = list(dict.fromkeys(span.link for span in value.spans if span.link))
    cell.style = "Link" if links else "Figure" if in_numbers and len(value.text) < MAX_WIDTH else "Words"
    if isinstance(value.typed, bool | date):
        cell.value = value.typed
        cell.number_format = "General" if isinstance(value.typed, bool) else "yyyy-mm-dd"
    elif value.typed is not None and value.unit == "%":
        cell.value = float(Decimal(str(value.typed)) / 100)
        cell.number_format = f"{number_format('', value.decimals, value.grouped)}%"
    elif value.typed is not None:
        cell.value = value.typed
        is_extreme = "e" in value.text.removesuffix(value.unit)
        cell.number_format = "General" if is_extreme else number_format(value.unit, value.decimals, value.grouped)
    elif value.text:
        # A cell holds one link, so any other is written out.
        put_text(cell, value.text + "".join(f" ({link})" for link in links[1:6] if link not in value.text))
    if links:
        cell.hyperlink = links[0]


def _within_limit(row: list[Value]) -> Iterator[list[Value]]:
    """Text that is too long for a cell goes on in the rows below."""
    if (longest := max(len(value.text) for value in row)) <= MAX_IN_CELL:
        yield row
        return
    for start in range(0, longest, MAX_IN_CELL):
        yield [
            replace(value, spans=[Span(value.text[start : start + MAX_IN_CELL])], typed=None if start else value.typed)
            for value in row
        ]


def _length(text: str) -> int:
    if text.isascii() and "\n" not in text:
        return len(text)
    return max(sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) for line in text.split("\n"))


def _height(texts: list[str], widths: list[int]) -> float:
    lines = max(
        sum(math.ceil(_length(line) / width) or 1 for line in text.split("\n"))
        for text, width in zip(texts, widths, strict=True)
    )
    return min(lines * LINE_HEIGHT + 7, MAX_HEIGHT - 4)
