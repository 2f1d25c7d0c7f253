"""Writing a spreadsheet's cells, in a workbook or behind a chart."""

import re

from openpyxl.cell import Cell

from crewroom.deliverables.values import CURRENCY_SIGNS


def put_text(cell: Cell, text: str) -> None:
    cell.value = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)  # or a reader would take _x000D_ for a character
    cell.data_type = "s"  # openpyxl would make =1+1 a formula, and #N/A an error
    # So that it stays text when someone edits the cell.
    cell.quotePrefix = bool(re.match(r"\s*[-=+@0-9]", text))


def number_format(unit: str, decimals: int, grouped: bool = True) -> str:
    digits = ("#,##0" if grouped else "0") + ("." + "0" * decimals) * bool(decimals)
    literal = re.sub(r'["\\;]', "", unit)
    if unit in CURRENCY_SIGNS:
        return f'"{literal}"{digits}'
    return f'{digits}"{" " * (unit != "%")}{literal}"' if literal else digits
