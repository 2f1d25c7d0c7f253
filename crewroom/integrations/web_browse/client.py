"""Fetching a page, and giving its text in parts."""

import threading
from dataclasses import dataclass
from time import monotonic
from urllib.parse import urlsplit

import httpx2
from pydantic import JsonValue

from crewroom.integrations.services.calling import Service
from crewroom.integrations.services.results import noted
from crewroom.integrations.sources import Settings
from crewroom.integrations.web_browse.process import extracted
from crewroom.integrations.web_browse.tools import Browse
from workspace.errors import Invalid
from workspace.text import shorten

PART = 12_000  # characters
PER_SECOND = 2  # requests to one site
MOST_KEPT, KEPT_SECONDS = 8, 600
ACCEPTS = "text/html, application/xhtml+xml, application/pdf, text/*;q=0.9, */*;q=0.5"


@dataclass(frozen=True)
class Document:
    url: str
    title: str
    note: str
    parts: list[str]
    expires: float


_kept: dict[str, Document] = {}
_keeping = threading.Lock()


async def browse(settings: Settings, asked: Browse) -> JsonValue:
    """The first part is always fetched afresh. The others come from that copy, so that they fit together."""
    document = _kept.get(asked.url)
    if asked.page == 1 or document is None or document.expires < monotonic():
        document = await _fetch(asked.url)
        _keep(asked.url, document)
    if asked.page > (count := len(document.parts)):
        raise Invalid.at("page", f"The last page of this text is {count}.")
    goes_on = asked.page < count
    return {
        "source_url": document.url,
        **({"title": document.title} if document.title else {}),
        "pages": count,
        **({"next_page": asked.page + 1} if goes_on else {}),
        **noted(f"This is only page {asked.page} of {count}." if goes_on else "", document.note),
        "content": document.parts[asked.page - 1],
    }


def parts_of(text: str) -> list[str]:
    """Cut between paragraphs, or else lines or words."""
    parts, start = [], 0
    while len(text) - start > PART:
        gaps = (text.rfind(gap, start + PART // 2, start + PART) + 1 for gap in ("\n\n", "\n", " "))
        end = next(filter(None, gaps), start + PART)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def _keep(url: str, document: Document) -> None:
    with _keeping:
        _kept.pop(url, None)
        if len(document.parts) > 1:
            _kept[url] = document
        if len(_kept) > MOST_KEPT:
            del _kept[next(iter(_kept))]


async def _fetch(url: str) -> Document:
    address = urlsplit(url)
    site = f"{address.scheme}://{address.netloc}"
    service = Service(f"The site {address.netloc}", site, PER_SECOND, accepts=ACCEPTS)
    reply = await service.send("GET", url.removeprefix(site), also=(203,))
    found = await extracted(reply.content, _kind_of(reply, service), reply.charset_encoding or "", str(reply.url))
    if "fault" in found:
        raise service.failure(f"sent something that can't be read: {found['fault']}")
    return Document(str(reply.url), found["title"], found["note"], parts_of(found["text"]), monotonic() + KEPT_SECONDS)


def _kind_of(reply: httpx2.Response, service: Service) -> str:
    media = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if reply.content.startswith(b"\x1f\x8b"):
        raise service.failure("sent compressed data, which isn't read")
    if media == "application/pdf" or reply.content.startswith(b"%PDF-"):  # often served as mere bytes
        return "pdf"
    if media in ("text/html", "application/xhtml+xml") or (not media and reply.content.lstrip().startswith(b"<")):
        return "html"
    if media.startswith("text/") or media.endswith(("/json", "+json", "/xml", "+xml", "/yaml")):
        return "text"
    raise service.failure(
        f"sent {shorten(media, 80) or 'a file of no stated type'}, and only pages, PDFs and text are read"
    )
