"""A deck's preview: the same boxes as in the file, scaled to the page's width."""

from collections.abc import Iterator
from html import escape

from crewroom.deliverables.layout.deck import cover_sizes, slides_of
from crewroom.deliverables.layout.plotting import caption
from crewroom.deliverables.layout.slide import INDENT, Box, Rows
from crewroom.deliverables.pages.charts import chart
from crewroom.deliverables.pages.markup import Markup
from crewroom.deliverables.pages.page import page
from crewroom.deliverables.parts import Note, Outline, Paragraph, Plot, Tile

_markup = Markup()


def html(outline: Outline, theme: str = "") -> str:
    return page(outline, "slides", "\n".join(_slides(outline)), heading="", theme=theme)


def _slides(outline: Outline) -> Iterator[str]:
    title_size, subtitle_size = cover_sizes(outline)
    yield (
        f'<section class="slide cover"><h1 style="--size:{title_size}">{escape(outline.title)}</h1>'
        f'<p style="--size:{subtitle_size}">{escape(outline.subtitle)}</p>'
        f"<footer><span>{escape(outline.byline)}</span></footer></section>"
    )
    for number, slide in enumerate(slides_of(outline), 2):
        title = slide.title and f'<h2 style="--size:{slide.title_size}">{escape(slide.title)}</h2>'
        foot = f"<footer><span>{escape(outline.title)}</span>{number}</footer>"
        yield f'<section class="slide">{title}{"".join(map(_box, slide.boxes))}{foot}</section>'
        if slide.notes:
            yield f'<p class="speaker"><b>Notes:</b> {escape(slide.notes)}</p>'


def _box(box: Box) -> str:
    match content := box.content:
        case Tile():
            inside = _markup.tile(content)
        case Note():
            inside = _markup.part(content)
        case Plot():
            title = caption(content) and f"<figcaption>{escape(caption(content))}</figcaption>"
            inside = f'<figure class="chart">{title}{chart(content)}</figure>'
        case Rows():
            columns = "".join(f'<col style="width:{each / box.width:.2%}">' for each in content.band.widths)
            inside = _markup.table(content.band.grid, content.band.numeric, columns)
        case _:
            inside = "".join(map(_paragraph, content))
    place = f"--x:{box.left:.1f};--y:{box.top:.1f};--w:{box.width:.1f};--h:{box.height:.1f};--size:{box.size}"
    return f'<div class="box" style="{place}">{inside}</div>'


def _paragraph(paragraph: Paragraph) -> str:
    marker = paragraph.marker and f'<span class="marker">{paragraph.marker}</span>'
    indent = f"margin-left:{(paragraph.depth + paragraph.quoted) * INDENT:.1f}em"
    return f'<p style="{indent}"{" class=aside" * paragraph.quoted}>{marker}{_markup.spans(paragraph.spans)}</p>'
