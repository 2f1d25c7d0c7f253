"""A docx file, with real headings, lists, tables and charts."""

import io
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import batched, count
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor

from crewroom.deliverables.layout import colors
from crewroom.deliverables.layout.fitting import Band, bands, check_size, cut
from crewroom.deliverables.layout.paper import ROOM, TABLE_SIZE, figure_size, parts_on_paper, title_size
from crewroom.deliverables.office.document_charts import add_chart
from crewroom.deliverables.office.document_styles import element, empty_document, shade, start_list
from crewroom.deliverables.parts import Code, Grid, Heading, Note, Outline, Paragraph, Part, Plot, Span, Tiles


def render(outline: Outline) -> bytes:
    check_size(outline)
    writer = _Writer(document := empty_document())
    document.styles["Title"].font.size = Pt(title_size(outline))
    facts = document.core_properties
    facts.title, facts.author, facts.last_modified_by, facts.comments = outline.title[:255], outline.byline, "", ""
    facts.created = facts.modified = datetime.now(UTC)
    for text, style in ((outline.title, "Title"), (outline.subtitle, "Subtitle"), (outline.byline, "Byline")):
        if text:
            writer.paragraph([Span(text)], style)
    for part in parts_on_paper(outline):
        writer.add(part)
    footer = document.sections[0].footer.paragraphs[0]
    footer.paragraph_format.tab_stops.add_tab_stop(Pt(ROOM), WD_TAB_ALIGNMENT.RIGHT)
    footer.add_run(f"{cut(outline.title, ROOM - 40, 8)}\t")
    footer._p.append(element("fldSimple", "<w:r><w:t>1</w:t></w:r>", instr="PAGE"))
    document.save(file := io.BytesIO())
    return file.getvalue()


class _Writer:
    """Styles are named by their ids: python-docx would search for each name anew."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._list_ids = count(100)
        self._end = document.add_paragraph(style="Gap")  # adding before it takes no search either
        self._lists: dict[int, tuple[int, int | None]] = {}  # at each depth, a list's id and its next number

    def add(self, part: Part) -> None:
        match part:
            case Heading():
                self.paragraph([Span(part.text)], f"Heading{part.level}")
            case Paragraph(depth=0):
                self.paragraph(part.spans, "Quote" if part.quoted else "Normal")
            case Paragraph():
                self._item(part)
            case Code():
                self.paragraph([Span(part.text)], "Code")
            case Note():
                mark, wash = colors.TONES[part.tone]
                cell = self._table([ROOM], _borders(mark, 18, "left"), 10, 8).add_row().cells[0]
                cell._tc.tcPr.append(shade(wash))
                self._write(cell.paragraphs[0], part.spans, "Normal").paragraph_format.space_after = 0
            case Tiles():
                self._tiles(part)
            case Grid():
                for band in bands(part, ROOM, TABLE_SIZE):
                    self._band(band)
            case Plot():
                add_chart(self.paragraph([], "Normal"), part)

    def paragraph(self, spans: Iterable[Span], style: str) -> Any:
        return self._write(self._end.insert_paragraph_before(), spans, style)

    def _item(self, item: Paragraph) -> None:
        paragraph = self.paragraph(item.spans, "ListParagraph")
        if not item.marker:
            paragraph.paragraph_format.left_indent = Pt(20 * item.depth)
            return
        id, expected = self._lists.get(item.depth, (0, -1))
        if item.number != expected:
            start_list(self._document, id := next(self._list_ids), item.depth - 1, item.number)
        self._lists = {depth: each for depth, each in self._lists.items() if depth < item.depth}
        self._lists[item.depth] = (id, None if item.number is None else item.number + 1)
        numbering = paragraph._p.pPr.get_or_add_numPr()
        numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = item.depth - 1, id

    def _tiles(self, part: Tiles) -> None:
        each = ROOM / part.across
        table = self._table([each] * part.across, _borders(colors.WHITE, 48, "insideH", "insideV"), 11, 8)
        size = figure_size(part.tiles, each - 22)
        for tiles in batched(part.tiles, part.across):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(element("cantSplit"))
            for cell, tile in zip(row.cells, tiles, strict=False):
                cell._tc.tcPr.append(shade(colors.SUNKEN))
                self._write(cell.paragraphs[0], [Span(tile.label)], "Cell", colors.MUTED)
                for run in self._write(cell.add_paragraph(), tile.value.spans, "Figure").runs:
                    run.font.size = Pt(size)
                if tile.note:
                    self._write(cell.add_paragraph(), [Span(tile.note)], "Cell", colors.FAINT)

    def _band(self, band: Band) -> None:
        if band.grid.title:
            self.paragraph([Span(band.grid.title)], "Caption")
        table = self._table(band.widths, _borders(colors.LINE, 4, "bottom", "insideH"), 5, 4)
        header = [[Span(name, bold=True)] for name in band.grid.header]
        for number, cells in enumerate([header, *([value.spans for value in row] for row in band.grid.rows)]):
            row = table.add_row()
            if all(sum(len(span.text) for span in spans) < 300 for spans in cells):
                row._tr.get_or_add_trPr().append(element("cantSplit"))
            if not number:
                row._tr.get_or_add_trPr().append(element("tblHeader"))
            for cell, spans, right in zip(row.cells, cells, band.numeric, strict=True):
                paragraph = self._write(cell.paragraphs[0], spans, "Cell")
                if right:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if not number:
                    cell._tc.tcPr.append(shade(colors.SUNKEN))
                    paragraph.paragraph_format.keep_with_next = True

    def _table(self, widths: Sequence[float], borders: Any, across: int, down: int) -> Any:
        table = self._document.add_table(0, len(widths))
        self._end._p.addprevious(table._tbl)
        self.paragraph([], "Gap")  # or two tables would join
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        sides = {"top": down, "left": across, "bottom": down, "right": across}
        margins = "".join(f'<w:{side} w:w="{20 * size}" w:type="dxa"/>' for side, size in sides.items())
        table._tbl.tblPr.insert_element_before(borders, "w:tblLayout")
        table._tbl.tblPr.insert_element_before(element("tblCellMar", margins), "w:tblLook")
        return table

    def _write(self, paragraph: Any, spans: Iterable[Span], style: str, color: str = "") -> Any:
        paragraph._p.style = style
        for span in spans:
            run = paragraph.add_run(span.text)
            for name, is_on in (("bold", span.bold), ("italic", span.italic), ("strike", span.struck)):
                if is_on:
                    setattr(run.font, name, True)
            if span.code:
                run.font.name = "Courier New"
            if color or span.link:
                run.font.color.rgb = RGBColor.from_string(color or colors.ACCENT)
            if span.link:
                run.font.underline, link = True, element("hyperlink")
                links = self._document.part.rels  # `relate_to` would search them all
                link.set(qn("r:id"), id := f"link{len(links)}")
                links.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, span.link, id, is_external=True)
                link.append(run._r)
                paragraph._p.append(link)
        return paragraph


def _borders(color: str, eighths: int, *sides: str) -> Any:
    return element("tblBorders", "".join(f'<w:{s} w:val="single" w:sz="{eighths}" w:color="{color}"/>' for s in sides))
