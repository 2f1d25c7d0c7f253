"""A run's result as a file, or as a page to preview. Each is rendered on request, by a module loaded on first use."""

import json
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from django.utils.text import slugify

from runs.models import Result, Run
from runs.states import RunStatus
from workspace.errors import NotFound

if TYPE_CHECKING:
    from crewroom.deliverables.parts import Outline

# A page has its styles and font within it, and may fetch or run nothing.
PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:; base-uri 'none'; form-action 'none'"
SANDBOX = "allow-same-origin allow-popups allow-popups-to-escape-sandbox"  # of a preview: links work, scripts never

_OFFICE = "application/vnd.openxmlformats-officedocument"


@dataclass(frozen=True)
class Format:
    extension: str
    content_type: str
    renderer: str = ""  # a module with `render(outline) -> bytes`; with none, the result is sent as it was written


FORMATS = {
    "answer": Format("md", "text/markdown; charset=utf-8"),
    "json": Format("json", "application/json"),
    "report": Format("html", "text/html; charset=utf-8", "pages.report"),
    "dashboard": Format("html", "text/html; charset=utf-8", "pages.dashboard"),
    "site": Format("zip", "application/zip", "pages.site"),
    "spreadsheet": Format("xlsx", f"{_OFFICE}.spreadsheetml.sheet", "office.workbook"),
    "document": Format("docx", f"{_OFFICE}.wordprocessingml.document", "office.document"),
    "slides": Format("pptx", f"{_OFFICE}.presentationml.presentation", "office.deck"),
    "pdf": Format("pdf", "application/pdf", "pdf.document"),
}


@dataclass(frozen=True)
class Deliverable:
    type: str
    title: str
    byline: str = ""
    content_json: str = ""
    output_json: str = ""
    text: str = ""
    sources: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    caveat: str = ""  # in its name and byline, since a file outlives the page that said so

    @classmethod
    def of(cls, result: Result) -> Self:
        run = result.run
        day = run.finished_at or run.started_at or run.created_at
        caveat = {RunStatus.SUCCEEDED.value: "", RunStatus.IN_REVIEW.value: "Draft"}.get(run.status, "Not accepted")
        byline = " · ".join(filter(None, (run.agent.name, f"{day.day} {day:%B %Y}", caveat)))
        written = (result.content_json, result.output_json, result.text)
        return cls(type_of(result), title_of(result), byline, *written, sources=result.sources, caveat=caveat)

    @property
    def format(self) -> Format:
        return FORMATS[self.type]

    @property
    def file_name(self) -> str:
        words = slugify(self.title, allow_unicode=True)[:60] or self.type
        return f"{slugify(f'{words} {self.caveat}', allow_unicode=True)}.{self.format.extension}"

    def file(self) -> bytes:
        if not self.format.renderer:
            # This spells half of a surrogate pair as JSON does.
            return f"{self.as_json() if self.type == 'json' else self.text}\n".encode(errors="backslashreplace")
        return _module(self.format.renderer).render(self.outline())

    def preview(self, *, page: int = 0, theme: str = "") -> str:
        """`page` is a site's page or a workbook's sheet, from 0."""
        return _module("pages.preview").preview(self, page, theme)

    def outline(self) -> "Outline":
        return _module("outline.build").outline_of(self)

    def as_json(self) -> str:
        return json.dumps(json.loads(self.output_json), indent=2, ensure_ascii=False)


def result_of(run: Run) -> Result:
    """A run whose agent has no contract stores no result, so its answer stands in."""
    if result := Result.objects.filter(run=run).first():
        result.run = run
        return result
    if run.status != RunStatus.SUCCEEDED or not run.output:
        raise NotFound("This run has no deliverable.")
    return plain_answer(run)


def plain_answer(run: Run) -> Result:
    return Result(run=run, type="answer", title=f"{run.agent.name}'s answer", text=run.output)


def type_of(result: Result) -> str:
    """An answer that is only an object is delivered as JSON, and JSON that is only text as an answer."""
    if result.type == "answer" and result.output_json and not result.text:
        return "json"
    return "answer" if result.type == "json" and not result.output_json else result.type


def title_of(result: Result) -> str:
    content = json.loads(result.content_json or "{}")
    own = content.get("title") if isinstance(content, dict) else None
    return own if isinstance(own, str) and own.strip() else result.title


def _module(name: str) -> Any:
    return import_module(f"crewroom.deliverables.{name}")
