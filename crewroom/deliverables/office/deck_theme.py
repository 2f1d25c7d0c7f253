"""An empty wide presentation whose master and layouts carry the look, so that a slide added by hand matches."""

import re
from typing import Any

import pptx
from pptx.enum.text import MSO_ANCHOR
from pptx.presentation import Presentation
from pptx.util import Pt

from crewroom.deliverables.layout import colors
from crewroom.deliverables.layout.slide import BOTTOM, HEIGHT, MARGIN, ROOM, TITLE_HEIGHT, TITLE_TOP, TOP, WIDTH
from crewroom.deliverables.office.charts import rgb

COVER, PLAIN = "Title Slide", "Title Only"
FOOT = BOTTOM + 14


def empty_deck() -> Presentation:
    deck = pptx.Presentation()
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    deck.element.sldSz.attrib.pop("type")  # which says 4:3
    for id, related in list(deck.part.package._rels.items()):
        if related.reltype.endswith("/thumbnail"):  # of the template
            deck.part.package.drop_rel(id)
    for layout in list(deck.slide_layouts):
        if layout.name not in (COVER, PLAIN, "Title and Content", "Blank"):
            deck.slide_layouts.remove(layout)
    master: Any = deck.slide_master
    _set_theme(next(rel.target_part for rel in master.part.rels.values() if rel.reltype.endswith("/theme")))
    title, body, day, footer, number = master.placeholders
    _move(title, MARGIN, TITLE_TOP, ROOM, TITLE_HEIGHT, MSO_ANCHOR.MIDDLE)
    _move(body, MARGIN, TOP, ROOM, BOTTOM - TOP)
    _move(footer, MARGIN, FOOT, ROOM - 200, 20, MSO_ANCHOR.MIDDLE)
    _move(day, WIDTH - MARGIN - 190, FOOT, 120, 20, MSO_ANCHOR.MIDDLE)
    _move(number, WIDTH - MARGIN - 60, FOOT, 60, 20, MSO_ANCHOR.MIDDLE)
    for level in master.element.xpath(".//p:titleStyle/a:lvl1pPr | .//p:sp//a:lvl1pPr[@algn='ctr']"):
        level.set("algn", "l")
    master.element.xpath(".//p:titleStyle//a:defRPr")[0].attrib.update({"sz": "2800", "b": "1"})
    for at, level in enumerate(master.element.xpath(".//p:bodyStyle//a:defRPr")):
        level.set("sz", "1800" if at else "2200")
    cover: Any = deck.slide_layouts.get_by_name(COVER)
    cover.background.fill.solid()
    cover.background.fill.fore_color.rgb = rgb(colors.COVER)
    _move(cover.placeholders[0], MARGIN, 80, ROOM, 220, MSO_ANCHOR.BOTTOM)
    _move(cover.placeholders[1], MARGIN, 316, ROOM, 110)
    cover.placeholders[1].element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    return deck


def _move(shape: Any, left: float, top: float, width: float, height: float, anchor: Any = MSO_ANCHOR.TOP) -> None:
    shape.left, shape.top, shape.width, shape.height = Pt(left), Pt(top), Pt(width), Pt(height)
    frame = shape.text_frame
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    frame.vertical_anchor = anchor


def _set_theme(part: Any) -> None:
    """python-pptx has no interface to a theme."""
    accents = {f"accent{number}": color for number, color in enumerate(colors.SERIES[:6], 1)}
    links = {"hlink": colors.ACCENT, "folHlink": colors.ACCENT}
    xml = part.blob.decode().replace('<a:latin typeface="Calibri"', '<a:latin typeface="Arial"')
    for name, color in ({"dk1": colors.TEXT, "dk2": colors.COVER, "lt2": colors.SUNKEN} | accents | links).items():
        xml = re.sub(f"(?s)<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{color}"/></a:{name}>', xml)
    part.blob = xml.encode()
