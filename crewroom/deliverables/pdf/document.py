"""A PDF file, with its fonts embedded and a bookmark for each heading."""

import io
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, HRFlowable, PageTemplate

from crewroom.deliverables.layout import colors, fonts
from crewroom.deliverables.layout.fitting import bands, check_size, cut
from crewroom.deliverables.layout.paper import HEIGHT, MARGIN, ROOM, TABLE_SIZE, WIDTH, parts_on_paper, title_size
from crewroom.deliverables.layout.plotting import caption
from crewroom.deliverables.parts import Code, Grid, Heading, Note, Outline, Paragraph, Part, Plot, Span, Tiles, plain
from crewroom.deliverables.pdf.charts import Chart
from crewroom.deliverables.pdf.tables import Table, cards
from crewroom.deliverables.pdf.text import Text, draw_line, ink

UNSHOWN = f"{fonts.MISSING} stands for a character that this file's fonts lack. The run's page shows the whole text."
_HEADINGS = {1: (15, 16), 2: (12, 12), 3: (10, 8)}  # size, and the space before


def render(outline: Outline) -> bytes:
    check_size(outline)
    story: list[Flowable] = [Text([Span(outline.title, bold=True)], title_size(outline), leading=1.2, after=4)]
    if outline.subtitle:
        story.append(Text([Span(outline.subtitle)], 12.5, colors.MUTED, after=4))
    story.append(Text([Span(outline.byline)], 8.5, colors.FAINT))
    story.append(HRFlowable("100%", 0.5, color=ink(colors.LINE), spaceBefore=10, spaceAfter=14))
    story += [flowable for part in parts_on_paper(outline) for flowable in _flowables(part)]
    if not all(map(fonts.can_show, _texts(outline))):
        story.append(Text([Span(UNSHOWN)], 8.5, colors.FAINT, before=14))
    _Document(file := io.BytesIO(), outline).build(story, canvasmaker=_Canvas)
    return file.getvalue()


def _flowables(part: Part) -> Iterator[Flowable]:
    match part:
        case Heading():
            size, before = _HEADINGS[part.level]
            yield CondPageBreak(100)
            yield Text([Span(part.text, bold=True)], size, before=before, after=5, level=part.level)
        case Paragraph():
            color, bar = (colors.MUTED, colors.LINE) if part.quoted else (colors.TEXT, "")
            indent, after = 20 * part.depth + 12 * part.quoted, 4 if part.depth else 7
            yield Text(part.spans, 10, color, leading=1.5, after=after, indent=indent, marker=part.marker, bar=bar)
        case Code():
            yield Text([Span(part.text, code=True)], 8.5, before=6, after=10, background=colors.SUNKEN)
        case Note():
            mark, wash = colors.TONES[part.tone]
            yield Text(part.spans, leading=1.5, before=8, after=10, indent=4, bar=mark, background=wash)
        case Tiles():
            yield from cards(part)
        case Grid():
            for band in bands(part, ROOM, TABLE_SIZE):
                if band.grid.title:
                    yield CondPageBreak(80)
                    yield Text([Span(band.grid.title, bold=True)], before=12, after=5)
                yield Table.of(band)
        case Plot():
            if caption(part):
                yield Text([Span(caption(part), bold=True)], before=12, after=4, keep=True)
            yield Chart(part)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple) or is_dataclass(value):
        inside = value if isinstance(value, list | tuple) else [getattr(value, each.name) for each in fields(value)]
        for inner in inside:
            yield from _texts(inner)


class _Canvas(Canvas):
    def save(self) -> None:
        with fonts.lock:
            super().save()


class _Document(BaseDocTemplate):
    def __init__(self, file: io.BytesIO, outline: Outline) -> None:
        super().__init__(
            file,
            pagesize=(WIDTH, HEIGHT),
            title=outline.title,
            subject=outline.subtitle,
            author=outline.byline,
            creator="Crewroom",
            initialFontName=fonts.loaded(fonts.REGULAR).fontName,
        )
        self._footer, self._bookmarks, self._depth = cut(outline.title, ROOM - 40, 8), 0, -1
        frame = Frame(MARGIN, MARGIN, ROOM, HEIGHT - 2 * MARGIN, 0, 0, 0, 0)
        self.addPageTemplates(PageTemplate(frames=[frame], onPageEnd=self._draw_footer))

    def afterFlowable(self, flowable: Flowable) -> None:
        if isinstance(flowable, Text) and flowable.level:
            self._bookmarks += 1
            self._depth = min(flowable.level - 1, self._depth + 1)  # no level may be skipped
            self.canv.bookmarkPage(key := str(self._bookmarks))
            self.canv.addOutlineEntry(plain(flowable.spans), key, self._depth)

    def _draw_footer(self, canvas: Canvas, _: Any) -> None:
        draw_line(canvas, [Span(self._footer)], MARGIN, 30, 8, colors.FAINT)
        draw_line(canvas, [Span(str(canvas.getPageNumber()))], WIDTH - MARGIN, 30, 8, colors.FAINT, 1)
