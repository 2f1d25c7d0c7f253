"""Parts one under another on a slide. What doesn't fit goes on to another."""

from collections.abc import Iterator
from dataclasses import replace

from crewroom.deliverables.layout.fitting import Band, bands, joined, largest_size, lines
from crewroom.deliverables.layout.plotting import is_sideways
from crewroom.deliverables.layout.slide import (
    AFTER,
    BOTTOM,
    CELL_ACROSS,
    CELL_DOWN,
    GAP,
    INDENT,
    INSET,
    LEADING,
    MARGIN,
    TOP,
    Box,
    Rows,
    Slide,
)
from crewroom.deliverables.parts import (
    Code,
    Grid,
    Heading,
    Note,
    Paragraph,
    Part,
    Plot,
    Section,
    Span,
    Spans,
    Tile,
    Tiles,
)
from workspace.errors import TooLarge

MAX_SLIDES = 500


def check_count(slides: list[Slide]) -> None:
    if len(slides) > MAX_SLIDES:
        raise TooLarge(f"This would take over {MAX_SLIDES} slides. Give the agent another output type, such as report.")


class Column:
    def __init__(self, section: Section, room: float, size: int) -> None:
        self.slides = [Slide(section.title, notes=section.notes)]
        self._room, self._size, self._top = room, size, float(TOP)
        for part in section.parts:
            self._place(part)

    def _place(self, part: Part) -> None:
        match part:
            case Heading():
                self._need(self._size * 6)
                self._text(Paragraph([Span(part.text, bold=True)]), self._size)
            case Paragraph():
                self._text(part, self._size)
            case Code():
                self._text(Paragraph([Span(part.text, code=True)]), self._size - 4)
            case Note():
                size = self._size - 2
                for some, height in self._pieces(part.spans, self._room - 2 * INSET, size, 2 * INSET):
                    self._add(replace(part, spans=some), height, size)
            case Tiles():
                self._tiles(part.tiles, part.across)
            case Grid():
                for band in bands(part, self._room, size := {22: 16, 19: 14}.get(self._size, 12)):
                    self._table(band, size)
            case Plot():
                height = min(max(220, 70 + 18 * len(part.labels) * is_sideways(part)), BOTTOM - TOP)
                self._need(height)
                self._add(part, height, 12)

    def _text(self, paragraph: Paragraph, size: int) -> None:
        room = self._room - (paragraph.depth + paragraph.quoted) * INDENT * size
        last = self.slides[-1].boxes[-1:]
        open_box = last[0] if last and isinstance(last[0].content, list) and last[0].size == size else None
        self._top -= GAP if open_box else 0
        for some, height in self._pieces(paragraph.spans, room, size, AFTER * size):
            if open_box and self.slides[-1].boxes and isinstance(open_box.content, list):
                open_box.content.append(replace(paragraph, spans=some))
                open_box.height += height
                self._top += height + GAP
            else:
                self._add([replace(paragraph, spans=some)], height, size)
            paragraph = replace(paragraph, marker="")

    def _pieces(self, spans: Spans, room: float, size: int, around: float) -> Iterator[tuple[Spans, float]]:
        """Text is divided only if it would fill half a slide."""
        left = lines(spans, room, size)
        while left:
            height = len(left) * size * LEADING + around
            self._need(height if height < (BOTTOM - TOP) / 2 else 3 * size * LEADING + around)
            count = min(len(left), int((BOTTOM - self._top - around) / (size * LEADING) + 1e-6))
            yield joined(left[:count]), count * size * LEADING + around
            left = left[count:]

    def _tiles(self, tiles: list[Tile], across: int) -> None:
        each = (self._room - GAP * (across - 1)) / across
        room = each - 2 * INSET
        size = min(largest_size(Span(tile.value.text, bold=True), room, 42, (34, 28, 22, 17)) for tile in tiles)
        for first in range(0, len(tiles), across):
            row = tiles[first : first + across]
            height = 2 * INSET + LEADING * max(
                14 * len(lines([Span(tile.label)], room, 14))
                + size * len(lines([Span(tile.value.text, bold=True)], room, size))
                + 12 * len(lines([Span(tile.note)], room, 12)) * bool(tile.note)
                for tile in row
            )
            self._need(height)
            self.slides[-1].boxes += [
                Box(tile, MARGIN + at * (each + GAP), self._top, each, height, size) for at, tile in enumerate(row)
            ]
            self._top += height + GAP

    def _table(self, band: Band, size: int) -> None:
        rooms, line, padding = (
            [each - 2 * CELL_ACROSS * size for each in band.widths],
            size * LEADING,
            2 * CELL_DOWN * size,
        )
        names = zip(band.grid.header, rooms, strict=True)
        head = padding + line * max(len(lines([Span(name, bold=True)], room, size)) for name, room in names)
        if band.grid.title:
            self._need(head + 3 * (line + padding) + 2 * self._size + GAP)
            self._text(Paragraph([Span(band.grid.title, bold=True)]), size + 2)
            self._top -= GAP
        box = None
        for row in band.grid.rows:
            left = [lines(value.spans, room, size) for value, room in zip(row, rooms, strict=True)]
            while tallest := max(map(len, left)):
                needed = padding + line * (tallest if tallest * line + padding + head < BOTTOM - TOP else 2)
                if box is None or self._top - GAP + needed > BOTTOM:
                    box = self._start_table(band, head, needed, size)
                count = max(min(tallest, int((BOTTOM - self._top + GAP - padding) / line + 1e-6)), 1)
                assert isinstance(box.content, Rows)
                cells = zip(row, left, strict=True)
                box.content.band.grid.rows.append([replace(value, spans=joined(some[:count])) for value, some in cells])
                box.content.heights.append(height := count * line + padding)
                box.height += height
                self._top += height
                left = [some[count:] for some in left]
        if box is None:
            self._start_table(band, head, 0, size)

    def _start_table(self, band: Band, head: float, first_row: float, size: int) -> Box:
        self._need(head + first_row)
        return self._add(Rows(replace(band, grid=Grid("", band.grid.header, [])), [head]), head, size)

    def _need(self, height: float) -> None:
        if self._top + height > BOTTOM and self.slides[-1].boxes:
            title = self.slides[0].title
            self.slides.append(Slide(title and f"{title} (continued)"))
            self._top = TOP
            check_count(self.slides)

    def _add(self, content: list[Paragraph] | Note | Rows | Plot, height: float, size: int) -> Box:
        self.slides[-1].boxes.append(box := Box(content, MARGIN, self._top, self._room, height, size))
        self._top += height + GAP
        return box
