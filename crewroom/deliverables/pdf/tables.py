"""Tables and key figures for a PDF. Each row is laid out by itself, so the time grows only with their number."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched

from reportlab.platypus import Flowable

from crewroom.deliverables.layout import colors
from crewroom.deliverables.layout.fitting import Band, joined, lines
from crewroom.deliverables.layout.paper import ROOM, TABLE_SIZE, figure_size
from crewroom.deliverables.parts import Span, Spans, Tiles
from crewroom.deliverables.pdf.text import Text, draw_line, ink

ACROSS, DOWN, STEP = 5, 4, TABLE_SIZE * 1.35
GAP, INSET = 8, 10
WHOLE = 12  # a row of no more lines is never divided

type Row = list[list[Spans]]  # each cell's lines


class Table(Flowable):
    """Its header is repeated on each page."""

    def __init__(self, band: Band, header: Row, rows: Sequence[Row]) -> None:
        super().__init__()
        self.band, self.header, self.rows = band, header, rows
        self.width, self.height, self.spaceAfter = ROOM, sum(map(_height, (header, *rows))), 12

    @classmethod
    def of(cls, band: Band) -> "Table":
        def wrapped(cells: Sequence[Spans]) -> Row:
            return [lines(cell, room - 2 * ACROSS, TABLE_SIZE) for cell, room in zip(cells, band.widths, strict=True)]

        header = wrapped([[Span(name, bold=True)] for name in band.grid.header])
        return cls(band, header, [wrapped([value.spans for value in row]) for row in band.grid.rows])

    def split(self, room: float, height: float) -> list[Flowable]:
        left = height - _height(self.header)
        for at, row in enumerate(self.rows):
            if _height(row) <= left:
                left -= _height(row)
                continue
            first, rest = [*self.rows[:at]], [*self.rows[at:]]
            if max(map(len, row)) > WHOLE and (count := int((left - 2 * DOWN) / STEP)) >= 3:
                first.append([cell[:count] for cell in row])
                rest[0] = [cell[count:] for cell in row]
            return [Table(self.band, self.header, some) for some in (first, rest)] if first else []
        return [self] if left >= 0 else []

    def draw(self) -> None:
        canvas, top = self.canv, self.height
        canvas.setFillColor(ink(colors.SUNKEN))
        canvas.rect(0, top - _height(self.header), ROOM, _height(self.header), stroke=0, fill=1)
        canvas.setStrokeColor(ink(colors.LINE))
        canvas.setLineWidth(0.5)
        for row in (self.header, *self.rows):
            left = 0.0
            for cell, width, right in zip(row, self.band.widths, self.band.numeric, strict=True):
                x, y = left + (width - ACROSS if right else ACROSS), top - DOWN - TABLE_SIZE * 1.04
                for number, line in enumerate(cell):
                    draw_line(canvas, joined([line]), x, y - number * STEP, TABLE_SIZE, colors.TEXT, right)
                left += width
            top -= _height(row)
            canvas.line(0, top, ROOM, top)


class Cards(Flowable):
    def __init__(self, cards: list[list[Text]], each: float) -> None:
        super().__init__()
        self.cards, self.each, self.width, self.spaceAfter = cards, each, ROOM, GAP
        self.height = 2 * INSET + max(sum(text.wrap(each - 2 * INSET, 0)[1] for text in card) for card in cards)

    def draw(self) -> None:
        for at, card in enumerate(self.cards):
            left, top = at * (self.each + GAP), self.height - INSET
            self.canv.setFillColor(ink(colors.SUNKEN))
            self.canv.roundRect(left, 0, self.each, self.height, 5, stroke=0, fill=1)
            for text in card:
                top -= text.height
                text.drawOn(self.canv, left + INSET, top)


def cards(part: Tiles) -> Iterator[Cards]:
    each = (ROOM - GAP * (part.across - 1)) / part.across
    size = figure_size(part.tiles, each - 2 * INSET)
    texts = [
        [
            Text([Span(tile.label)], TABLE_SIZE, colors.MUTED),
            Text([replace(span, bold=True) for span in tile.value.spans], size),
            *[Text([Span(tile.note)], 8, colors.FAINT)] * bool(tile.note),
        ]
        for tile in part.tiles
    ]
    return (Cards(list(row), each) for row in batched(texts, part.across))


def _height(row: Row) -> float:
    return max(map(len, row)) * STEP + 2 * DOWN
