"""A file's text, a page at a time."""

import asyncio
from importlib import import_module

from django.core.cache import caches
from pydantic import JsonValue

from agents.materials import digest_of, plain_text, text_in
from workspace.errors import Invalid

PAGE_CHARACTERS = 20_000
KEPT_SECONDS = 300


def page_of(content: bytes, name: str, page: int) -> dict[str, JsonValue]:
    text, note = _of_pdf(content, name) if content.startswith(b"%PDF-") else (text_in(content), "")
    if text is None:
        raise Invalid(f"{name} is neither UTF-8 text nor PDF, so it can't be read here. Say so in your answer.")
    text = plain_text(text)
    pages = max(1, -(-len(text) // PAGE_CHARACTERS))
    if page > pages:
        raise Invalid.at("page", f"The last page of {name} is {pages}.")
    part = text[(page - 1) * PAGE_CHARACTERS : page * PAGE_CHARACTERS]
    more: dict[str, JsonValue] = {"next_page": page + 1 if page < pages else None, "note": note}
    return {"text": part, "pages": pages, **{key: value for key, value in more.items() if value}}


def _of_pdf(content: bytes, name: str) -> tuple[str, str]:
    """In a process that can be stopped, as for a PDF from the web."""
    if kept := caches["own"].get(key := f"pdf-text:{digest_of(content)}"):
        return kept["text"], kept["note"]
    found = asyncio.run(import_module("crewroom.integrations.web_browse.process").extracted(content, "pdf"))
    if "fault" in found:
        raise Invalid(f"{name} can't be read: {found['fault']}.")
    caches["own"].set(key, found, KEPT_SECONDS)
    return found["text"], found["note"]
