"""Brave's Web Search API."""

from html import unescape
from typing import Literal

from django.conf import settings as server
from pydantic import BaseModel

from crewroom.integrations.services.calling import Service
from crewroom.integrations.web_search.hits import Hit, Hits
from crewroom.integrations.web_search.tools import Search

PAGE = 10
PER_SECOND = 1  # on its smallest plan; a reply tells what the key's own plan allows
_CHECK_THE_KEY = "a workspace owner or admin should check the Brave Search API key in Settings → Tools"
MEANINGS = dict.fromkeys((401, 402, 403), _CHECK_THE_KEY) | {422: f"if other queries fail too, {_CHECK_THE_KEY}"}


class Result(BaseModel):
    url: str
    title: str
    description: str | None = None
    page_age: str | None = None


class Web(BaseModel):
    results: list[Result]


class Query(BaseModel):
    more_results_available: bool | None = None
    altered: str | None = None


class Found(BaseModel):
    type: Literal["search"]
    query: Query
    web: Web | None = None  # absent when nothing matches


async def search(key: str, asked: Search) -> Hits:
    service = Service("Brave Search", server.BRAVE_URL, PER_SECOND, key, MEANINGS)
    query = {"q": asked.query, "count": PAGE, "offset": asked.page - 1, "result_filter": "query,web"}
    query |= {"text_decorations": "false", **({"freshness": f"p{asked.within[0]}"} if asked.within else {})}
    reply = await service.send("GET", "/res/v1/web/search", params=query, headers={"X-Subscription-Token": key})
    allowed = reply.headers.get("X-RateLimit-Limit", "").partition(",")[0].strip()
    if allowed.isdecimal() and len(allowed) < 5:
        service.pace.per_second = max(int(allowed), PER_SECOND)
    found = service.read(Found, reply)
    return Hits(
        [
            Hit(result.url, unescape(result.title), unescape(result.description or ""), result.page_age or "")
            for result in (found.web.results if found.web else [])
        ],
        bool(found.query.more_results_available),
        f"Brave searched for “{found.query.altered}” instead." if found.query.altered else "",
    )
