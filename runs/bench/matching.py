"""Whether a value is the expected one, as people mean it. Pure."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import JsonValue
from pydantic_core import from_json

from workspace.dates import read_moment
from workspace.inputs import as_number
from workspace.text import fold_for_search

_WORDS = {True: ("true", "yes", "oui", "vrai"), False: ("false", "no", "non", "faux"), None: ("", "null", "none")}
_PLAIN_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----")
_DECIMAL = re.compile(r"[+-]?(?!0[0-9])([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")  # 007 is an identifier
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LONGEST_VALUE = 60  # of a number or a date


def equals(expected: JsonValue, got: JsonValue) -> bool:
    if isinstance(expected, str) and isinstance(got, str):
        return plain(expected).removesuffix(".") == plain(got).removesuffix(".") or _same_moment(expected, got)
    if isinstance(expected, str):
        return _spells(expected, got)
    if isinstance(got, str):
        return _spells(got, expected)
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and _has_each(got, expected)
    if isinstance(expected, dict) and isinstance(got, dict):
        return all(equals(expected.get(name), got.get(name)) for name in expected.keys() | got.keys())
    if isinstance(expected, bool) or isinstance(got, bool):
        return expected is got
    if isinstance(expected, float | int) and isinstance(got, float | int) and expected != got:
        # Only the last digits of a fraction may differ: long whole numbers are often identifiers.
        is_rounded = any(isinstance(number, float) for number in (expected, got))
        return is_rounded and max(abs(expected), abs(got)) < 2**53 and math.isclose(expected, got, rel_tol=1e-14)
    return expected == got


def contains(got: JsonValue, part: JsonValue) -> bool:
    """Text holds text; a list holds an item that does; an object holds some of its fields, or a value that does."""
    if isinstance(part, list):
        return all(contains(got, each) for each in part)
    if isinstance(got, list):
        return any(contains(item, part) for item in got)
    if isinstance(got, dict) and isinstance(part, dict):
        return all(name in got and equals(value, got[name]) for name, value in part.items())
    if isinstance(got, dict):
        return any(contains(value, part) for value in got.values())
    if isinstance(got, str) and type(part) in (str, int, float):
        return _holds(plain(got), plain(str(part)))
    return equals(part, got)


def plain(text: str) -> str:
    return " ".join(fold_for_search(text).translate(_PLAIN_SIGNS).split())


def _holds(text: str, part: str) -> bool:
    """12 is not in 120."""
    before, after = r"(?<!\d)" * part[:1].isdigit(), r"(?!\d)" * part[-1:].isdigit()
    return bool(re.search(before + re.escape(part) + after, text))


def _spells(text: str, value: JsonValue) -> bool:
    if value is None or isinstance(value, bool):
        return plain(text) in _WORDS[value]
    if isinstance(value, float | int):
        return (number := _number_in(text)) is not None and equals(number, value)
    with suppress(ValueError):
        if type(written := from_json(text)) is type(value):
            return equals(written, value)
    return isinstance(value, list) and equals([item for item in re.split("[,;\n]", text) if item.strip()], value)


def _number_in(text: str) -> float | None:
    with suppress(ValueError):
        digits = text.strip() if _DECIMAL.fullmatch(text.strip()) else as_number(text[: _LONGEST_VALUE + 1])
        if len(text) <= _LONGEST_VALUE and _DECIMAL.fullmatch(digits):
            return int(digits) if digits.lstrip("+-").isdigit() else float(digits)
    return None


def _same_moment(one: str, other: str) -> bool:
    """One must be written year first, or 1.2.30 would be a date."""
    if not (_ISO_DATE.match(one) or _ISO_DATE.match(other)):
        return False
    return (moment := _moment_in(one)) is not None and moment == _moment_in(other)


def _moment_in(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if len(text) <= _LONGEST_VALUE and not text.strip().isdigit():
            return read_moment(text, zone=UTC)
    return None


def _has_each(items: list[JsonValue], wanted: list[JsonValue]) -> bool:
    left = list(items)
    for value in wanted:
        place = next((place for place, item in enumerate(left) if equals(value, item)), None)
        if place is None:
            return False
        del left[place]
    return True
