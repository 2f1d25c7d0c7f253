"""A pptx file, of text, tables and charts that can all be edited."""

import copy
import io
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from crewroom.deliverables.layout import colors
from crewroom.deliverables.layout.deck import cover_sizes, slides_of
from crewroom.deliverables.layout.fitting import cut
from crewroom.deliverables.layout.slide import AFTER, CELL_ACROSS, CELL_DOWN, INDENT, INSET, LEADING, ROOM, Box, Rows
from crewroom.deliverables.office.charts import Data, dress, kind_of, rgb
from crewroom.deliverables.office.deck_theme import COVER, PLAIN, empty_deck
from crewroom.deliverables.parts import Note, Outline, Paragraph, Plot, Span, Tile

_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"


def render(outline: Outline) -> bytes:
    deck: Any = empty_deck()
    facts = deck.core_properties
    facts.title, facts.author, facts.last_modified_by, facts.comments = outline.title[:255], outline.byline, "", ""
    facts.created = facts.modified = datetime.now(UTC)
    cover = deck.slides.add_slide(deck.slide_layouts.get_by_name(COVER))
    title_size, subtitle_size = cover_sizes(outline)
    _fill_in(cover.placeholders[0], outline.title, title_size, colors.WHITE)
    _fill_in(cover.placeholders[1], outline.subtitle, subtitle_size, colors.ON_COVER)
    _fill_in(_from_layout(cover, "ftr"), outline.byline, 12, colors.ON_COVER)
    footer, layout = cut(outline.title, ROOM - 200, 10), deck.slide_layouts.get_by_name(PLAIN)
    for planned in slides_of(outline):
        slide = deck.slides.add_slide(layout)
        _fill_in(slide.shapes.title, planned.title, planned.title_size, colors.TEXT)
        for box in planned.boxes:
            _draw(slide.shapes, box)
        _fill_in(_from_layout(slide, "ftr"), footer, 10, colors.FAINT)
        _from_layout(slide, "sldNum")
        if planned.notes:
            slide.notes_slide.notes_text_frame.text = planned.notes
    deck.save(file := io.BytesIO())
    return file.getvalue()


def _from_layout(slide: Any, kind: str) -> Any:
    shape = copy.deepcopy(slide.slide_layout.element.xpath(f".//p:sp[.//p:ph[@type='{kind}']]")[0])
    shape.nvSpPr.cNvPr.set("id", str(slide.shapes.element.max_shape_id + 1))
    slide.shapes.element.append(shape)
    return slide.shapes[-1]


def _fill_in(placeholder: Any, text: str, size: int, color: str) -> None:
    if text:
        _write(placeholder.text_frame.paragraphs[0], [Span(text)], size, color)
    else:
        placeholder.element.getparent().remove(placeholder.element)


def _draw(shapes: Any, box: Box) -> None:
    place = (Pt(box.left), Pt(box.top), Pt(box.width), Pt(box.height))
    match content := box.content:
        case Plot():
            dress(shapes.add_chart(kind_of(content), *place, Data(content)).chart, content, box.size)
        case Rows():
            _table(shapes.add_table(len(content.heights), len(content.band.widths), *place).table, content, box.size)
        case Note():
            mark, wash = colors.TONES[content.tone]
            _write(_frame(shapes, place, wash).paragraphs[0], content.spans, box.size)
            _frame(shapes, (*place[:2], Pt(3), place[3]), mark, inset=0)
        case Tile():
            frame = _frame(shapes, place, colors.SUNKEN)
            _write(frame.paragraphs[0], [Span(content.label)], 14, colors.MUTED)
            _write(frame.add_paragraph(), content.value.spans, box.size, bold=True)
            if content.note:
                _write(frame.add_paragraph(), [Span(content.note)], 12, colors.FAINT)
        case _:
            frame = _frame(shapes, place, inset=0)
            for at, paragraph in enumerate(content):
                _paragraph(frame.add_paragraph() if at else frame.paragraphs[0], paragraph, box.size, content[:at])


def _frame(shapes: Any, place: tuple[int, ...], background: str = "", inset: int = INSET) -> Any:
    shape = shapes.add_textbox(*place)
    if background:
        shape.fill.solid()
        shape.fill.fore_color.rgb = rgb(background)
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = Pt(inset)
    return frame


def _paragraph(target: Any, paragraph: Paragraph, size: int, before: list[Paragraph]) -> None:
    target.space_after, target.level = Pt(AFTER * size), max(paragraph.depth - 1, 0)
    _write(target, paragraph.spans, size, colors.MUTED if paragraph.quoted else colors.TEXT)
    style = target._p.get_or_add_pPr()
    style.set("marL", str(Pt((paragraph.depth + paragraph.quoted) * INDENT * size)))
    if not paragraph.marker:
        return
    style.set("indent", str(-Pt(INDENT * size)))
    style.append(_element("buClr", inside=f'<a:srgbClr val="{colors.ACCENT}"/>'))
    if paragraph.number is None:
        style.append(_element("buChar", 'char="•"'))
    else:
        # PowerPoint counts on through neighbours that have the same start.
        start = paragraph.number
        for earlier in (each for each in reversed(before) if each.depth <= paragraph.depth):
            if (earlier.depth, earlier.number) != (paragraph.depth, start - 1):
                break
            start -= 1
        style.append(_element("buAutoNum", f'type="arabicPeriod" startAt="{min(max(start, 1), 32767)}"'))


def _table(table: Any, rows: Rows, size: int) -> None:
    table.horz_banding = False
    table._tbl.tblPr[0].text = _NO_STYLE
    grid = rows.band.grid
    for column, width in zip(table.columns, rows.band.widths, strict=True):
        column._gridCol.w = Pt(width)
    texts = [[[Span(name, bold=True)] for name in grid.header], *([value.spans for value in row] for row in grid.rows)]
    for number, (row, height, cells) in enumerate(zip(table.rows, rows.heights, texts, strict=True)):
        row._tr.h = Pt(height)
        for cell, spans, right in zip(row.cells, cells, rows.band.numeric, strict=True):
            cell.margin_left = cell.margin_right = Pt(CELL_ACROSS * size)
            cell.margin_top = cell.margin_bottom = Pt(CELL_DOWN * size)
            cell.vertical_anchor = MSO_ANCHOR.TOP if number else MSO_ANCHOR.BOTTOM
            paragraph = cell.text_frame.paragraphs[0]
            paragraph.alignment = PP_ALIGN.RIGHT if right else PP_ALIGN.LEFT
            _write(paragraph, spans or [Span(" ")], size, colors.TEXT if number else colors.WHITE)
            rule = f'<a:solidFill><a:srgbClr val="{colors.LINE}"/></a:solidFill>'
            cell._tc.get_or_add_tcPr().append(_element("lnB", 'w="9525"', rule))
            if not number:
                cell.fill.solid()
                cell.fill.fore_color.rgb = rgb(colors.COVER)


def _write(paragraph: Any, spans: Iterable[Span], size: int, color: str = colors.TEXT, bold: bool = False) -> None:
    paragraph.line_spacing = Pt(size * (LEADING - 0.05))
    for span in spans:
        for at, line in enumerate(span.text.split("\n")):
            if at:
                paragraph.add_line_break()
            run = paragraph.add_run()
            run.text, font = line, run.font
            font.size, font.color.rgb = Pt(size), rgb(color)
            font.bold, font.italic = span.bold or bold or None, span.italic or None
            if span.code:
                font.name = "Courier New"
            if span.struck:
                font._rPr.set("strike", "sngStrike")
            if span.link:
                # `run.hyperlink` would search all of the slide's links.
                id = run.part.rels._add_relationship(RELATIONSHIP_TYPE.HYPERLINK, span.link, is_external=True)
                font._rPr.add_hlinkClick(id)


def _element(name: str, attributes: str = "", inside: str = "") -> Any:
    return parse_xml(f"<a:{name} {nsdecls('a')} {attributes}>{inside}</a:{name}>")
