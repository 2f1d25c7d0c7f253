"""A file's table: its titles, and the rows below them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from agents.contract import FormField
from crewroom.integrations.reading import Broken
from crewroom.integrations.sheets.cells import MAX_ROWS, TOO_MANY_ROWS, Line
from crewroom.integrations.sheets.csv_file import read_csv
from crewroom.integrations.sheets.headers import find_header, titles_of
from runs.batch_forms import SheetPlan

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass
class Table:
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    separator: str = ""
    header_row: int = 0
    header: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    problem: str = ""  # that another plan may mend


def read_table(path: Path, form: Sequence[FormField], plan: SheetPlan) -> Table:
    """Raises Broken."""
    with path.open("rb") as file:
        start = file.read(4)
    if start == _OLD_OFFICE:
        raise Broken("This is an old xls workbook, or one with a password. Save it as xlsx, with no password.")
    table = Table()
    if start == _ZIP:
        table.sheets, table.sheet, lines = import_module(f"{__package__}.workbook").read_workbook(
            path, form, plan.sheet
        )
    else:
        table.separator, lines = read_csv(path, form, plan.separator)
    if table.sheets and not table.sheet:
        table.problem = f"Choose which sheet to read: {', '.join(table.sheets)}."
        return table
    if not lines:
        raise Broken("The file is empty.")
    if plan.header_row is None:
        table.header_row, table.header = find_header(lines, form)
    else:
        table.header_row, table.header = plan.header_row, dict(lines).get(plan.header_row, [])
    # Files that were joined have the header again further down.
    table.lines = [(number, cells) for number, cells in lines if number > table.header_row and cells != table.header]
    if len(table.lines) > MAX_ROWS:
        raise Broken(TOO_MANY_ROWS)
    # In text, a row that is wider than its header has a stray separator.
    is_bounded = table.header and not table.sheets
    width = max(len(cells) for _, cells in [(0, table.header), *(() if is_bounded else table.lines)])
    table.titles = titles_of(table.header, width)
    if not table.lines:
        table.problem = f"There are no rows below the header, which is row {table.header_row}."
    return table
