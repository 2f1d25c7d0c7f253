"""From a column's cells to what a form's field takes. What one cell leaves open, the whole column settles. Pure."""

import re
from collections.abc import Iterable
from datetime import UTC

from agents.contract import FieldType, FormField
from crewroom.integrations.sheets.cells import Number, Uncalculated
from workspace.dates import Ambiguous, order_shown_by, read_moment

COMMA, POINT = "comma", "point"
_SHORTENED = re.compile(r"-?\d(?:[.,]\d+)?E\+0?(?:1[1-9]|[2-9]\d)", re.IGNORECASE)  # Excel does so from 12 digits
_AROUND_DIGITS = re.compile(r"(?i)[\s€_'’]|eur(os?)?")
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}([,.])\d{3}")
_ONE_WAY = {
    COMMA: re.compile(r"[+-]?(\d*,\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})"),
    POINT: re.compile(r"[+-]?(\d*\.\d+|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,})"),
}
_LONGEST = 100  # characters of a date or number


class Unsettled(ValueError):
    """A person's choice, of the option with this name, would settle it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


class Column:
    def __init__(self, field: FormField, cells: Iterable[str], *, dates: str, decimal: str) -> None:
        self._type, self._order, self._decimal = field.type, dates, decimal
        if field.type == FieldType.DATE and not dates:
            self._order = _only(order_shown_by(cell[:_LONGEST]) for cell in set(cells))
        if field.type == FieldType.NUMBER and not decimal:
            self._decimal = _only(_decimal_shown_by(cell) for cell in cells if not isinstance(cell, Number))

    def value_of(self, cell: str) -> str | float:
        """Raises ValueError."""
        if isinstance(cell, Uncalculated):
            raise ValueError(
                "This formula has no saved value. Open the workbook in a spreadsheet program, and save it again."
                if cell.startswith("=")
                else f"This cell holds the error {cell}. Correct its formula, or empty it."
            )
        if _SHORTENED.fullmatch(cell):
            raise ValueError(
                f"A spreadsheet has shortened a long number to {cell}, and its last digits are lost. "
                "Format the column as text, and enter the numbers again."
            )
        if cell and self._type == FieldType.NUMBER:
            return self._number(cell)
        return self._day(cell) if cell and self._type == FieldType.DATE else str(cell)

    def _number(self, cell: str) -> str | float:
        if isinstance(cell, Number):
            return float(cell)
        plain = _bare(cell)
        if not (found := _TWO_WAYS.fullmatch(plain)):
            return plain.removeprefix("+") or cell
        if not self._decimal:
            message = f"{plain} could be thousands or decimals, and the rest of the column doesn't settle it."
            raise Unsettled(f"{message} Choose the decimal mark.", "decimal")
        return float(plain.replace(found[1], "." if (found[1] == ",") == (self._decimal == COMMA) else ""))

    def _day(self, cell: str) -> str:
        try:
            return read_moment(cell[:_LONGEST], zone=UTC, order=self._order).date().isoformat()
        except Ambiguous:
            message = f"{cell} could be day first or month first, and the rest of the column doesn't settle it."
            raise Unsettled(f"{message} Choose the order of dates.", "dates") from None
        except (ValueError, OverflowError):
            order = f", read {self._order.replace('_', ' ')}" if self._order else ""
            raise ValueError(f"This is not a date{order}. Write it as year-month-day, such as 2027-01-31.") from None


def _bare(cell: str) -> str:
    return _AROUND_DIGITS.sub("", cell).replace("\N{MINUS SIGN}", "-")


def _decimal_shown_by(cell: str) -> str:
    plain = _bare(cell[:_LONGEST])
    shown = (mark for mark, pattern in _ONE_WAY.items() if pattern.fullmatch(plain))
    return "" if _TWO_WAYS.fullmatch(plain) else next(shown, "")


def _only(shown: Iterable[str]) -> str:
    found = set(shown) - {""}
    return found.pop() if len(found) == 1 else ""
