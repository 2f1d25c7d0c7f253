"""Text for a PDF. Lines are broken and drawn here, so no text is ever read as ReportLab's markup."""

from dataclasses import replace
from typing import Any, Self

from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from crewroom.deliverables.layout import colors, fonts
from crewroom.deliverables.layout.fitting import joined, lines
from crewroom.deliverables.parts import Span, Spans


def ink(color: str) -> Any:
    return HexColor(f"#{color}")


def draw_line(canvas: Canvas, spans: Spans, x: float, y: float, size: float, color: str, align: float = 0) -> None:
    """`align` is 0 to start at x, 0.5 to centre on it, and 1 to end there."""
    if align and spans:
        inked = [*spans[:-1], replace(spans[-1], text=spans[-1].text.rstrip(" "))]
        x -= align * sum(fonts.width(span, size) for span in inked)
    for span in spans:
        start, shade = x, ink(colors.ACCENT if span.link else color)
        canvas.setFillColor(shade)
        for font, text in fonts.runs(span):
            canvas.setFont(font, size)
            canvas.drawString(x, y, text)
            x += canvas.stringWidth(text, font, size)
        if span.link or span.struck:
            canvas.rect(start, y + size * (0.3 if span.struck else -0.15), x - start, size / 25, stroke=0, fill=1)
        if span.link:
            canvas.linkURL(span.link, (start, y - size / 4, x, y + size), relative=1)


class Text(Flowable):
    """A paragraph, which may go on over a page's end."""

    def __init__(
        self,
        spans: Spans,
        size: float = 10,
        color: str = colors.TEXT,
        *,
        leading: float = 1.35,
        before: float = 0,
        after: float = 0,
        indent: float = 0,
        marker: str = "",
        bar: str = "",
        background: str = "",
        keep: bool = False,
        level: int = 0,
    ) -> None:
        super().__init__()
        self.spans, self.size, self.color, self.step = spans, size, color, size * leading
        self.spaceBefore, self.spaceAfter, self.keepWithNext = before, after, keep
        self.indent, self.marker, self.level = indent, marker, level
        self.bar, self.background, self.inset = bar, background, 9 * bool(background)
        self.lines: list[Spans] = []

    def wrap(self, room: float, height: float) -> tuple[float, float]:
        if not self.lines or abs(room - self.width) > 0.01:
            self.lines = lines(self.spans, room - self.indent - 2 * self.inset, self.size)
        self.width, self.height = room, len(self.lines) * self.step + 2 * self.inset
        return self.width, self.height

    def split(self, room: float, height: float) -> list[Flowable]:
        if self.wrap(room, height)[1] <= height:
            return [self]
        count = min(int((height - 2 * self.inset) / self.step), len(self.lines) - 2)  # no line is left alone
        if count < 2:
            return []
        first, rest = self._of(self.lines[:count]), self._of(self.lines[count:])
        rest.marker, rest.level = "", 0
        return [first, rest]

    def draw(self) -> None:
        canvas = self.canv
        for color, width in ((self.background, self.width), (self.bar, 2.5)):
            if color:
                canvas.setFillColor(ink(color))
                canvas.rect(0, 0, width, self.height, stroke=0, fill=1)
        y = self.height - self.inset - self.step / 2 - self.size * 0.36
        if self.marker:
            draw_line(canvas, [Span(self.marker)], self.indent - 6, y, self.size, colors.FAINT, 1)
        for line in self.lines:
            draw_line(canvas, joined([line]), self.indent + self.inset, y, self.size, self.color)
            y -= self.step

    def _of(self, some: list[Spans]) -> Self:
        part = type(self).__new__(type(self))
        vars(part).update({name: value for name, value in vars(self).items() if name not in ("_postponed", "canv")})
        part.spans, part.lines = [word for line in some for word in line], some
        return part
