"""Figures across the top, and a card for each chart, table or stretch of text."""

from collections.abc import Iterator
from dataclasses import replace

from crewroom.deliverables.pages.markup import Markup
from crewroom.deliverables.pages.page import page
from crewroom.deliverables.parts import Grid, Heading, Outline, Part, Plot, Tiles


def render(outline: Outline) -> bytes:
    return html(outline).encode()


def html(outline: Outline, theme: str = "") -> str:
    markup, pieces = Markup(), []
    for card in _cards(outline.parts):
        wide = " wide" * any(isinstance(part, Grid) and len(part.header) > 4 for part in card)
        inside = markup.parts(card)
        pieces.append(inside if isinstance(card[0], Tiles) else f'<section class="card{wide}">{inside}</section>')
    return page(outline, "dashboard", "\n".join(pieces), theme=theme)


def _cards(parts: list[Part]) -> Iterator[list[Part]]:
    card: list[Part] = []
    for part in parts:
        stands_alone = isinstance(part, Tiles | Plot) or (isinstance(part, Grid) and bool(part.title))
        if card and (stands_alone or (isinstance(part, Heading) and not isinstance(card[-1], Heading))):
            yield card
            card = []
        if stands_alone:
            yield [part]
        else:
            card.append(replace(part, level=1) if isinstance(part, Heading) and not card else part)
    if card:
        yield card
