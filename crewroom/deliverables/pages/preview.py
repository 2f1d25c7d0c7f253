"""Any deliverable as a page. A site's pages and a workbook's sheets are reached by `?page=`."""

from dataclasses import replace
from importlib import import_module

from crewroom.deliverables.deliverable import Deliverable
from crewroom.deliverables.office.sheet_names import sheet_names
from crewroom.deliverables.pages import dashboard, report, site
from crewroom.deliverables.pages.markup import Markup
from crewroom.deliverables.pages.page import page
from crewroom.deliverables.parts import Grid, Note, Outline, Span
from workspace.errors import Problem

ROWS_SHOWN = 500


def preview(deliverable: Deliverable, number: int, theme: str) -> str:
    try:
        return _preview(deliverable.outline(), deliverable.type, number, theme)
    except Problem as problem:  # the app's own page for it can't be shown in a frame
        note = Markup().part(Note("bad", [Span(f"This can't be shown. {problem.message}")]))
        return page(Outline("Preview", "", "", []), "answer", note, heading="", theme=theme)


def _preview(outline: Outline, type: str, number: int, theme: str) -> str:
    addresses = [f"?page={at}" for at in range(len(outline.sections))]
    number = number if number < len(addresses) else 0  # a correction may have removed it
    match type:
        case "site":
            return site.html(outline, number, addresses, theme)
        case "dashboard":
            return dashboard.html(outline, theme)
        case "slides":  # which loads fonts, to measure text
            return import_module("crewroom.deliverables.pages.slides").html(outline, theme)
        case "spreadsheet":
            menu = list(zip(sheet_names(outline), addresses, strict=True))
            return page(outline, "sheet", _sheet(outline, number), menu=menu, current=number, heading="", theme=theme)
        case "answer" | "json":
            return page(outline, type, Markup().parts(outline.parts), heading="", theme=theme)
    return report.html(outline, theme)


def _sheet(outline: Outline, number: int) -> str:
    grid = outline.sections[number].parts[0]
    assert isinstance(grid, Grid)
    more = f'<p class="faint">The first {ROWS_SHOWN} of {len(grid.rows):,} rows. The file has them all.</p>'
    return Markup().part(replace(grid, rows=grid.rows[:ROWS_SHOWN])) + more * (len(grid.rows) > ROWS_SHOWN)
