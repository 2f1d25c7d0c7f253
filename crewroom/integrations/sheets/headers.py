"""Finding a sheet's header, and which of its columns are meant for which fields. Pure."""

import re
from collections.abc import Sequence
from statistics import median_high

from agents.contract import FieldType, FormField
from crewroom.integrations.sheets.cells import Line, column_letter, filled
from crewroom.integrations.tables import HEADER_WITHIN
from workspace.text import fold_for_search, shorten

_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")  # such as a unit
_JOINING = {"a", "an", "and", "for", "in", "of", "or", "the", "to"}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold_for_search(text[:200]))


def _key(text: str) -> str:
    return "".join(_words(text))


def _keys(field: FormField) -> set[str]:
    return {_key(field.name), _key(field.title)} - {""}


def fields_named(cells: list[str], form: Sequence[FormField]) -> int:
    keys = {_key(text) for cell in cells for text in (cell, _ASIDE.sub("", cell[:200]))}
    return sum(bool(_keys(field) & keys) for field in form)


def find_header(lines: Sequence[Line], form: Sequence[FormField]) -> Line:
    """The row that names most fields. If none does, the first that is as wide as most, which a title isn't."""
    head = lines[:HEADER_WITHIN]
    best = max(head, key=lambda line: (fields_named(line[1], form), filled(line[1])))
    if fields_named(best[1], form):
        return best
    usual = median_high(filled(cells) for _, cells in head)
    return next(line for line in head if filled(line[1]) >= usual)


def titles_of(header: list[str], width: int) -> list[str]:
    """Each is different, so that a title is enough to name a column."""
    titles: list[str] = []
    for place in range(width):
        letter = column_letter(place)
        title = shorten(header[place] if place < len(header) else "", 200) or f"Column {letter}"
        while title in titles:
            title = f"{title} ({letter})"
        titles.append(title)
    return titles


def guess_columns(header: list[str], form: Sequence[FormField]) -> dict[str, int]:
    """From the closest likeness to the loosest. A field with two equally likely columns gets neither."""
    guessed: dict[str, int] = {}
    fields = [field for field in form if field.type != FieldType.FILE]
    for is_like in (_is_named, _is_labelled, _is_but_for_an_aside, _shares_its_words):
        free = [(place, title) for place, title in enumerate(header) if title and place not in guessed.values()]
        likely = {f.name: [p for p, title in free if is_like(title, f)] for f in fields if f.name not in guessed}
        wanted = [place for places in likely.values() for place in places]
        guessed |= {name: p[0] for name, p in likely.items() if len(p) == 1 and wanted.count(p[0]) == 1}
    return guessed


def _is_named(title: str, field: FormField) -> bool:
    return _key(title) == _key(field.name) != ""


def _is_labelled(title: str, field: FormField) -> bool:
    return _key(title) in _keys(field)


def _is_but_for_an_aside(title: str, field: FormField) -> bool:
    return _key(_ASIDE.sub("", title[:200])) in {*_keys(field), _key(_ASIDE.sub("", field.title))} - {""}


def _shares_its_words(title: str, field: FormField) -> bool:
    """As SIREN does with "Name or SIREN"."""
    words = set(_words(title)) - _JOINING
    return bool(words) and words <= {*_words(field.name), *_words(field.title)}
