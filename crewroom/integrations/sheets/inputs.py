"""Every row of a table as an input for an agent's form, or as faults by the sheet's own rows and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from agents.contract import FieldType, FormField
from agents.form_values import read_input
from crewroom.integrations.reading import Broken
from crewroom.integrations.sheets.cells import column_letter
from crewroom.integrations.sheets.csv_file import UnclearSeparator
from crewroom.integrations.sheets.headers import guess_columns
from crewroom.integrations.sheets.table import Table, read_table
from crewroom.integrations.sheets.values import Column, Unsettled
from runs.batch_forms import CellFault, SheetCheck, SheetPlan, ShownRow
from workspace.errors import Invalid
from workspace.inputs import MAX_TEXT, near_miss
from workspace.models import Attachment
from workspace.storage import copy_of
from workspace.storage.interface import Missing
from workspace.text import shorten

MOST_FAULTS = 200
PREVIEWED = 5
_SUMS = {"total", "totals", "subtotal", "grand total", "total général", "sum"}


@dataclass
class SheetRow:
    number: int
    cells: list[str]
    input: dict[str, JsonValue]
    faults: list[CellFault]


class Sheet:
    """Raises Broken for a file that no plan could read."""

    def __init__(self, path: Path, form: Sequence[FormField], plan: SheetPlan) -> None:
        self._form, self._plan, self._asks = form, plan, set[str]()
        try:
            self.table = read_table(path, form, plan)
        except UnclearSeparator as unclear:
            self.table = Table(problem=str(unclear))
            self._asks.add("separator")
        self._fixed = {name: value for name, value in plan.fixed.items() if value not in (None, "")}
        titles = self.table.titles
        guessed = {name: at for name, at in guess_columns(self.table.header, form).items() if name not in self._fixed}
        kept = {name: at for name, at in guessed.items() if name not in plan.columns}
        self.places = kept | {name: titles.index(title) for name, title in plan.columns.items() if title in titles}

    def check(self) -> SheetCheck:
        table = self.table
        check = SheetCheck(
            sheets=table.sheets,
            sheet=table.sheet,
            separator=table.separator,
            header_row=table.header_row,
            titles=table.titles,
            columns={name: table.titles[place] for name, place in self.places.items()},
            rows=len(table.lines),
            problem=table.problem,
            unmapped={} if table.problem else self._unmapped(),
        )
        for row in () if check.problem or check.unmapped else self.rows():
            check.faulty_rows += bool(row.faults)
            check.faults += row.faults[: MOST_FAULTS - len(check.faults)]
            if len(check.preview) < PREVIEWED and not row.faults:
                shown = {name: shorten(v, 200) if isinstance(v, str) else v for name, v in row.input.items()}
                check.preview.append(ShownRow(row=row.number, input=shown))
        check.asks = sorted(self._asks)
        return check

    def rows(self) -> Iterator[SheetRow]:
        width, options = len(self.table.titles), self._plan.model_dump(include={"dates", "decimal"})
        for _, cells in self.table.lines:
            cells += [""] * (width - len(cells))
        columns = {
            field.name: Column(field, (cells[self.places[field.name]] for _, cells in self.table.lines), **options)
            for field in self._form
            if field.name in self.places
        }
        for number, cells in self.table.lines:
            row = SheetRow(number, cells[:width], {}, [])
            if fault := self._fault_of_whole(number, cells):
                row.faults.append(CellFault(row=number, message=fault))
            else:
                self._read(row, columns)
            yield row

    def _read(self, row: SheetRow, columns: dict[str, Column]) -> None:
        given, faults = dict(self._fixed), {}
        for name, column in columns.items():
            try:
                if (value := column.value_of(row.cells[self.places[name]])) != "":
                    given[name] = value
            except ValueError as error:
                faults[name] = str(error)
                self._asks |= {error.option} if isinstance(error, Unsettled) else set()
        try:
            row.input = read_input(self._form, given)
        except Invalid as invalid:
            faults = invalid.fields | faults
        for place, message in sorted((self.places[name], message) for name, message in faults.items()):
            where = {"column": column_letter(place), "title": self.table.titles[place]}
            row.faults.append(CellFault(row=row.number, value=shorten(row.cells[place], 80), message=message, **where))

    def _fault_of_whole(self, number: int, cells: list[str]) -> str:
        if len(cells) > len(self.table.titles):
            return "It has more cells than the header. Look for a stray separator or quote, or a missing title."
        if sum(len(cells[place]) for place in self.places.values()) > MAX_TEXT:
            return f"A row's input can be at most {MAX_TEXT:,} characters."
        if number == self.table.lines[-1][0] and next(filter(None, cells)).casefold().rstrip(" :") in _SUMS:
            return "This last row looks like the sheet's total. Remove it; if it isn't, move it up."
        return ""

    def _unmapped(self) -> dict[str, str]:
        """What is wrong with the mapping itself, by field."""
        fields, faults = {field.name: field for field in self._form}, {}
        for name, title in self._plan.columns.items():
            if name not in fields:
                faults[name] = f"There is no such field.{near_miss(name, fields)}"
            elif title and title not in self.table.titles:
                faults[name] = f"The sheet has no column {title}.{near_miss(title, self.table.titles)}"
            elif title and fields[name].type == FieldType.FILE:
                faults[name] = "A sheet holds no files. Give one file for all rows."
        try:
            read_input(self._form, self._fixed)
        except Invalid as invalid:
            lacking = "Choose its column, or give a value for all rows."
            unfilled = {name: lacking for name in invalid.fields if name not in self.places}
            faults = unfilled | {name: why for name, why in invalid.fields.items() if name in self._fixed} | faults
        return faults


def sheet_in(file: Attachment, form: Sequence[FormField], plan: SheetPlan) -> Sheet:
    try:
        with copy_of(file.open()) as path:
            return Sheet(path, form, plan)
    except Missing as missing:
        raise Broken(f"{missing.message} Upload it again.") from None
