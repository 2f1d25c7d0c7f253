"""An empty A4 document with the styles that its content refers to."""

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

from crewroom.deliverables.layout import colors
from crewroom.deliverables.layout.paper import HEIGHT, MARGIN, TABLE_SIZE, WIDTH

# Each style's size, colour, boldness, and the space before and after it.
_STYLES = {
    "Normal": (10.5, colors.TEXT, False, 0, 7),
    "Title": (24, colors.TEXT, True, 0, 4),
    "Subtitle": (13, colors.MUTED, False, 0, 4),
    "Byline": (9, colors.FAINT, False, 2, 16),
    "Heading 1": (15, colors.TEXT, True, 18, 6),
    "Heading 2": (12, colors.TEXT, True, 14, 4),
    "Heading 3": (10.5, colors.MUTED, True, 10, 3),
    "Caption": (10, colors.TEXT, True, 8, 4),
    "Quote": (10.5, colors.MUTED, False, 0, 7),
    "List Paragraph": (10.5, colors.TEXT, False, 0, 4),
    "Code": (9, colors.TEXT, False, 4, 10),
    "Cell": (TABLE_SIZE, colors.TEXT, False, 0, 0),
    "Figure": (17, colors.TEXT, True, 1, 1),
    "Gap": (5, colors.TEXT, False, 0, 4),
    "Footer": (8, colors.FAINT, False, 0, 0),
}
_AFTER_BORDER = ("w:tabs", "w:spacing", "w:ind", "w:contextualSpacing", "w:jc", "w:outlineLvl")


def empty_document() -> Any:
    document: Any = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = Pt(WIDTH), Pt(HEIGHT)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)
    section.footer_distance = Pt(28)
    # The template's second copy of the styles, for Word 2010, and its picture of an empty page.
    for related in (document.part.rels, document.part.package.rels):
        for id in [id for id, to in related.items() if to.reltype.endswith(("/stylesWithEffects", "/thumbnail"))]:
            del related[id]
    styles = document.styles
    for name, (size, color, bold, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        for inherited in style.element.xpath("w:rPr | w:pPr/*[not(self::w:outlineLvl)]"):
            inherited.getparent().remove(inherited)
        font, layout = style.font, style.paragraph_format
        font.name, font.size, font.bold = "Courier New" if name == "Code" else "Arial", Pt(size), bold
        font.color.rgb = RGBColor.from_string(color)
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.2 if size == 10.5 else 1.05
        layout.keep_with_next, layout.widow_control = name.startswith(("Heading", "Caption")), True
    rule = f'<w:bottom w:val="single" w:sz="6" w:space="10" w:color="{colors.LINE}"/>'
    bar = f'<w:left w:val="single" w:sz="12" w:space="8" w:color="{colors.LINE}"/>'
    for name, look in (
        ("Byline", element("pBdr", rule)),
        ("Quote", element("pBdr", bar)),
        ("Code", shade(colors.SUNKEN)),
    ):
        styles[name].element.pPr.insert_element_before(look, *_AFTER_BORDER)
    padding = "".join(
        f'<w:{side} w:val="single" w:sz="4" w:space="6" w:color="{colors.SUNKEN}"/>'
        for side in ("top", "left", "bottom", "right")
    )
    styles["Code"].element.pPr.insert_element_before(element("pBdr", padding), "w:shd")
    styles["Code"].paragraph_format.left_indent = styles["Code"].paragraph_format.right_indent = Pt(6)
    styles["Quote"].paragraph_format.left_indent = Pt(10)
    for mode in document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.attrib.update({name: "15" for name in mode.attrib if name.endswith("}val")})  # Word 2013 and later
    return document


def start_list(document: Any, id: int, level: int, number: int | None) -> None:
    """Of bullets, or counting from `number` at this level."""
    numbering = document.part.numbering_part.element
    kind, text = ("bullet", "•") if number is None else ("decimal", "%{}.")
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{number if at == level and number is not None else 1}"/>'
        f'<w:numFmt w:val="{kind}"/><w:lvlText w:val="{text.format(at + 1)}"/><w:lvlJc w:val="left"/>'
        f'<w:pPr><w:ind w:left="{400 * (at + 1)}" w:hanging="400"/></w:pPr></w:lvl>'
        for at in range(level + 1)
    )
    numbering.insert(0, element("abstractNum", levels, abstractNumId=id))
    numbering.append(element("num", f'<w:abstractNumId w:val="{id}"/>', numId=id))


def shade(color: str) -> Any:
    return element("shd", val="clear", color="auto", fill=color)


def element(name: str, inside: str = "", **attributes: object) -> Any:
    """Never for an agent's text."""
    written = " ".join(f'w:{key}="{value}"' for key, value in attributes.items())
    return parse_xml(f"<w:{name} {nsdecls('w')} {written}>{inside}</w:{name}>")
