"""A SearXNG instance's search API."""

from pydantic import BaseModel

from crewroom.integrations.services.calling import Service
from crewroom.integrations.web_search.hits import Hit, Hits
from crewroom.integrations.web_search.tools import Search
from workspace.errors import Invalid
from workspace.text import shorten

PER_SECOND = 1  # the engines behind it block an instance that asks faster
MEANINGS = {
    403: "its operator should add json to search.formats in its settings.yml",
    404: "a workspace owner or admin should check the SearXNG address in Settings → Tools",
    429: "its limiter may be turning programs away",
}


class Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    publishedDate: str | None = None


class Found(BaseModel):
    results: list[Result]
    unresponsive_engines: list[list[str]] = []


async def search(address: str, asked: Search) -> Hits:
    service = Service("SearXNG", address.rstrip("/").removesuffix("/search"), PER_SECOND, meanings=MEANINGS)
    # A word that begins with one of these is a command to SearXNG: !!g would redirect to Google.
    if not (text := " ".join(filter(None, (word.lstrip("!:<") for word in asked.query.split())))):
        raise Invalid.at("query", "Give words to search for.")
    query = {
        "q": text,
        "format": "json",
        "pageno": asked.page,
        **({"time_range": asked.within} if asked.within else {}),
    }
    found = service.read(Found, await service.send("GET", "/search", params=query))
    hits = [Hit(r.url, r.title or "", r.content or "", r.publishedDate or "") for r in found.results if r.url]
    silent = shorten(", ".join(": ".join(engine) for engine in found.unresponsive_engines), 300)
    if found.results and not hits:
        raise service.misshapen("its results have no addresses")
    if silent and not hits:  # it answers 200 even if every engine failed
        raise service.failure(f"has no results, and some of its engines failed ({silent})")
    return Hits(hits, bool(hits), f"Some engines failed, so pages may be missing ({silent})." if silent else "")
