"""Which cells are numbers or dates, and how they read. Where there is doubt, a cell stays text."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from crewroom.deliverables.parts import Span, Spans, Value, clean, plain

CURRENCY_SIGNS = ("€", "$", "£", "¥")
MAX_EXACT = 10**15  # a spreadsheet keeps 15 digits

_WEB_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?([/?#][!#-;=?-~]{0,1900})?", re.ASCII)
_NO_QUANTITY = re.compile(
    r"\b(id|code|ref|reference|sku|ean|isbn|siren|siret|zip|postcode|phone|téléphone|account|version)\b", re.IGNORECASE
)
_AMOUNT = re.compile(r"([-−+]?)([€$£¥]?)\s?([0-9](?:[0-9,.\s]{0,22}[0-9])?)\s?([€$£¥%]?)")
_ENGLISH = re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?")
_CONTINENTAL = re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}([\s.]\d{3})+)(,\d+)?")


def spell(number: float, unit: str = "", decimals: int | None = None, grouped: bool = True) -> str:
    places = _decimals([number], unit) if decimals is None else decimals
    digits = f"{abs(number):{',' * grouped}.{places}f}"
    if number and not 10**-places / 2 < abs(number) < MAX_EXACT:
        digits = f"{abs(number):.6g}"
    return with_unit(digits, unit, negative=number < 0)


def with_unit(digits: str, unit: str, negative: bool = False) -> str:
    sign = "-" * negative
    return f"{sign}{unit}{digits}" if unit in CURRENCY_SIGNS else f"{sign}{digits}{_after(unit)}"


def text_value(text: str) -> Value:
    text = clean(text).strip()
    return Value([Span(text, link=text if _WEB_ADDRESS.fullmatch(text) else "")] if text else [])


def is_quantity(name: str, numbers: Sequence[float]) -> bool:
    """Years, and identifiers that were given as numbers, are not."""
    return not (_NO_QUANTITY.search(name) or all(1800 < number < 2200 and not number % 1 for number in numbers))


def column_of(name: str, cells: Sequence[object], type: str = "auto", unit: str = "") -> list[Value]:
    """Of JSON values. A string is a number only where its column says so."""
    if type == "text":
        return [text_value("" if cell is None else _as_text(cell)) for cell in cells]
    numbers = [cell for cell in cells if isinstance(cell, int | float) and _is_exact(cell)]
    written = _read_numbers([cell for cell in cells if isinstance(cell, str)]) if type == "number" or unit else {}
    numbers += [value.typed for value in written.values() if isinstance(value.typed, float)]
    grouped = bool(unit) or is_quantity(name, numbers)
    decimals = _decimals(numbers, unit)

    def value_of(cell: object) -> Value:
        own_unit = unit
        if isinstance(cell, str) and cell in written:
            own_unit, cell = written[cell].unit or unit, written[cell].typed
        if isinstance(cell, bool):
            return Value([Span(_as_text(cell))], cell)
        if isinstance(cell, int | float) and _is_exact(cell):
            return Value([Span(spell(cell, own_unit, decimals, grouped))], cell, own_unit, decimals, grouped)
        return _dated(text_value("" if cell is None else str(cell)))

    return [value_of(cell) for cell in cells]


def written_column(name: str, cells: Sequence[Spans]) -> list[Value]:
    """Of a Markdown table, where only the spelling tells what a cell is. Each reads as it was written."""
    texts = [plain(spans).strip() for spans in cells]
    identifiers = _NO_QUANTITY.search(name) or any(re.fullmatch(r"0[0-9 ]+|\+?[0-9]{9,}", text) for text in texts)
    numbers = {} if identifiers else _read_numbers(texts)
    return [
        replace(numbers[text], spans=spans) if text in numbers else _dated(Value(spans))
        for text, spans in zip(texts, cells, strict=True)
    ]


def _read_numbers(texts: Sequence[str]) -> dict[str, Value]:
    """1,234 could be read in two ways, so a column is read as a whole."""
    amounts = {text: found for text in texts if (found := _AMOUNT.fullmatch(text.strip()))}
    english, continental = (
        {text: value for text, found in amounts.items() if (value := _read(found, pattern, point))}
        for pattern, point in ((_ENGLISH, "."), (_CONTINENTAL, ","))
    )
    if len(english) != len(continental):
        return max(english, continental, key=len)
    # A sign in front is English, and whole numbers suggest that three digits are thousands.
    if any(found[2] for found in amounts.values()) or (
        any(found[3].isdecimal() for found in amounts.values()) and not any("." in text for text in amounts)
    ):
        return english
    return {text: value for text, value in english.items() if continental.get(text, value).typed == value.typed}


def _read(amount: re.Match[str], pattern: re.Pattern[str], point: str) -> Value | None:
    sign, before, digits, after = amount.groups()
    whole, _, fraction = digits.partition(point)
    bare = re.sub(r"\D", "", whole)
    if not pattern.fullmatch(digits) or (before and after) or len(bare + fraction) > 15:
        return None
    number = float(f"{bare}.{fraction}") * (-1 if sign in ("-", "−") else 1)
    return Value([], number, before or after, len(fraction), grouped=bare != whole)


def _dated(value: Value) -> Value:
    if re.fullmatch(r"(19|[2-9][0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", value.text):  # a spreadsheet's dates begin in 1900
        try:
            return replace(value, typed=date.fromisoformat(value.text))
        except ValueError:
            pass
    return value


def _is_exact(number: float) -> bool:
    return abs(number) < MAX_EXACT if isinstance(number, int) else math.isfinite(number)


def _decimals(numbers: Sequence[float], unit: str) -> int:
    most = max((-int(Decimal(f"{number:.15g}").as_tuple().exponent) for number in numbers), default=0)
    return 2 if most == 1 and unit in CURRENCY_SIGNS else min(max(most, 0), 6)


def _as_text(cell: object) -> str:
    return ("Yes" if cell else "No") if isinstance(cell, bool) else str(cell)


def _after(unit: str) -> str:
    return unit if unit in ("", "%") else f"\u00a0{unit}"
