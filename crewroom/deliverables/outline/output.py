"""An output object as parts: short values as key figures, lists of objects as tables, objects as sections."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crewroom.deliverables.blocks import MAX_COLUMNS
from crewroom.deliverables.outline.markdown import Reader
from crewroom.deliverables.parts import Grid, Heading, Paragraph, Part, Span, Tile, Tiles, Value, one_line
from crewroom.deliverables.values import column_of, text_value
from workspace.text import shorten

MAX_TILES = 8
MAX_IN_TILE = 40  # characters
MAX_IN_LINE = 120
MAX_LEVEL = 4  # what lies deeper is shown as JSON

_INITIALS = {"id", "url", "siren", "siret", "vat", "iban", "eur", "usd", "gbp", "sku", "ean", "naf", "api", "ceo"}
_UNITS = {"eur": "€", "usd": "$", "gbp": "£"}
_NOTHING = Paragraph([Span("None.", italic=True)])


def parts_of(output: object, reader: Reader, level: int = 1, name: str = "") -> Iterator[Part]:
    if output is None or output in ("", [], {}):
        yield _NOTHING
    elif isinstance(output, dict) and level <= MAX_LEVEL:
        yield from _fields(output, reader, level)
    elif isinstance(output, list) and level <= MAX_LEVEL:
        yield from _items(output, reader, level, name)
    elif isinstance(output, str):
        yield from (_beneath(part, level) for part in reader.parts(output))
    else:
        yield Paragraph(_value(name, _in_a_cell(output)).spans)


def sources_table(sources: Mapping[str, Sequence[Mapping[str, Any]]], output: object) -> list[Part]:
    order = list(output) if isinstance(output, dict) else []
    fields = sorted(sources, key=lambda field: order.index(field) if field in order else len(order))
    rows = [
        [text_value(label(field)), text_value(str(source["name"])), text_value("Yes" if source["seen"] else "No")]
        for field in fields
        for source in sources[field]
    ]
    return [Heading("Sources", 1), Grid("", ["Field", "Source", "In the run's record"], rows)] if rows else []


def label(key: str) -> str:
    """order_eur and orderEur are both "Order EUR"."""
    words = one_line(key)
    if " " not in words:
        words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", words)
    words = " ".join(word.upper() if word in _INITIALS else word for word in words.replace("_", " ").split())
    return shorten(words[:1].upper() + words[1:], 200) or "Value"


def _fields(fields: dict[str, Any], reader: Reader, level: int) -> Iterator[Part]:
    facts = {key: _value(key, value) for key, value in fields.items() if _is_short(value)}
    short = [key for key, value in facts.items() if len(value.text) <= MAX_IN_TILE and len(key) <= MAX_IN_TILE]
    if level == 1 and 0 < len(short) <= MAX_TILES:
        yield Tiles([Tile(label(key), facts.pop(key)) for key in short])
    if len(facts) > 1 or (facts and level > 1):
        yield Grid("", ["Field", "Value"], [[text_value(label(key)), value] for key, value in facts.items()])
    else:
        yield from (Paragraph([Span(f"{label(key)}: ", bold=True), *value.spans]) for key, value in facts.items())
    for key, value in fields.items():
        if not _is_short(value):
            yield Heading(label(key), level)
            yield from parts_of(value, reader, level + 1, key)


def _items(items: list[Any], reader: Reader, level: int, name: str) -> Iterator[Part]:
    if not any(isinstance(item, dict | list) for item in items):
        for item in items:
            yield Paragraph(reader.spans(item) if isinstance(item, str) else _value(name, item).spans, 1, "•")
    elif grid := _grid(items):
        yield grid
    else:
        for number, item in enumerate(items, 1):
            yield Heading(f"Item {number}", level)
            yield from parts_of(item, reader, level + 1)


def _grid(items: list[Any]) -> Grid | None:
    if all(isinstance(item, list) for item in items):
        items = [{f"Column {at}": cell for at, cell in enumerate(item, 1)} for item in items]
    if not all(isinstance(item, dict) for item in items):
        return None
    rows = [dict(_flattened(item)) for item in items]
    paths = list(dict.fromkeys(path for row in rows for path in row))
    if not 0 < len(paths) <= MAX_COLUMNS or len(paths) * len(rows) > 1000 + 4 * sum(map(len, rows)):
        return None  # most of its cells would be empty
    columns = [_column(path[-1], [_in_a_cell(row.get(path)) for row in rows]) for path in paths]
    header = [": ".join(map(label, path)) for path in paths]
    return Grid("", header, [list(row) for row in zip(*columns, strict=True)])


def _flattened(fields: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in fields.items():
        if isinstance(value, dict) and len(above) < 2:
            yield from _flattened(value, (*above, key))
        else:
            yield (*above, key), value


def _in_a_cell(value: object, depth: int = 0) -> object:
    if isinstance(value, dict | list) and depth > 1:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        return ", ".join(f"{label(key)}: {_words(inner, depth)}" for key, inner in value.items())
    if isinstance(value, list):
        words = [_words(inner, depth) for inner in value]
        return ("\n" if any(len(each) > 24 or "," in each for each in words) else ", ").join(words)
    return value


def _words(value: object, depth: int) -> str:
    return column_of("", [_in_a_cell(value, depth + 1)], "text")[0].text


def _column(key: str, cells: list[object]) -> list[Value]:
    has_text = any(isinstance(cell, str) for cell in cells)
    return column_of(label(key), cells, unit="" if has_text else _UNITS.get(key.rpartition("_")[2], ""))


def _value(key: str, value: object) -> Value:
    return Value([Span("—")]) if value in (None, "") else _column(key, [value])[0]


def _is_short(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= MAX_IN_LINE and "\n" not in value
    return not isinstance(value, dict | list)


def _beneath(part: Part, level: int) -> Part:
    return replace(part, level=part.level + level - 1) if isinstance(part, Heading) else part
