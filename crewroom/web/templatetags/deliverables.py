from dataclasses import dataclass
from zlib import crc32

from django import template

from agents.contract import OutputType
from crewroom.deliverables.deliverable import FORMATS, SANDBOX, plain_answer, title_of, type_of
from runs.models import Result, Run

register = template.Library()

_GLYPHS = {
    "answer": "message-circle",
    "json": "list-tree",
    "spreadsheet": "columns-3",
    "slides": "monitor",
    "dashboard": "chart-column",
    "site": "globe",
}


@dataclass(frozen=True)
class About:
    title: str
    name: str
    glyph: str
    extension: str
    revision: int  # changes with what the preview shows, so that a live page loads it again only then
    sandbox: str = SANDBOX


@register.simple_tag
def about_deliverable(run: Run, result: Result | None) -> About:
    result = result or plain_answer(run)
    type = type_of(result)
    shown = ascii((run.status, result.title, result.content_json, result.output_json, result.text))
    return About(
        title_of(result),
        str(OutputType(type).label),
        _GLYPHS.get(type, "file-text"),
        FORMATS[type].extension,
        crc32(shown.encode()),
    )
