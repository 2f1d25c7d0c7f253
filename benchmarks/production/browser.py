"""A light stand-in for an open page. It watches and fetches as static/js/{socket,regions,transcript}.js do."""

import asyncio
import gzip
import json
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser
from html import unescape
from urllib.parse import urlsplit

from websockets.asyncio.client import connect

PING_SECONDS, CATCH_UP_SECONDS = 15, 600
_REGION = re.compile(r"<[^<>]* data-(?:live|live-too|transcript)=[^<>]*>")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')
_MARK = re.compile(r"mark\d+x")


@dataclass
class Tally:
    in_flight: dict[str, float] = field(default_factory=dict)  # each event's mark, and when its daemon made it
    delays: list[float] = field(default_factory=list)
    list_delays: list[float] = field(default_factory=list)  # between one refresh of a list and its next
    refreshes: list[float] = field(default_factory=list)  # how long each fetch of regions took
    counts: Counter[str] = field(default_factory=Counter)
    sockets: int = 0
    streaming: int = 0


async def request(url: str, path: str, headers: dict[str, str], body: bytes = b"") -> tuple[dict[str, str], str]:
    """A client library would cost more than the server's answer does. Raises unless it succeeds."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    headers = {"Host": address.netloc, "Accept-Encoding": "gzip", "Content-Length": str(len(body)), **headers}
    lines = [f"{'POST' if body else 'GET'} {path} HTTP/1.0", *(f"{name}: {value}" for name, value in headers.items())]
    try:
        writer.write("\r\n".join([*lines, "", ""]).encode() + body)
        head, _, content = (await reader.read()).partition(b"\r\n\r\n")
    finally:
        writer.close()
    status, _, head = head.partition(b"\r\n")
    assert status[9:12] in (b"200", b"201"), f"{path} gave {status!r}"
    given = {name.lower(): value for name, value in BytesHeaderParser().parsebytes(head).items()}
    return given, (gzip.decompress(content) if "content-encoding" in given else content).decode()


class Region:
    """Fetched one call at a time, with a pause after each. Calls made meanwhile become a single further one."""

    def __init__(self, topics: str, fetch: Callable[[], Awaitable[None]], pause: float) -> None:
        self.topics, self.due = set(topics.split()), asyncio.Event()
        self._fetch, self._pause = fetch, pause

    async def keep_fresh(self) -> None:
        while await self.due.wait():
            self.due.clear()
            began = time.monotonic()
            await self._fetch()
            await asyncio.sleep(max(self._pause, time.monotonic() - began))


class Page:
    def __init__(self, url: str, session: str, path: str, tally: Tally) -> None:
        self.url, self.path, self.tally = url, path, tally
        self.cookie = {"Cookie": f"crewroom_session={session}"}
        self.is_open, self.resume_from, self.listed_at = asyncio.Event(), 0, 0.0
        self.transcript: Region | None = None
        self._together: list[str] = []
        self._steps_told: asyncio.Queue[dict | None] = asyncio.Queue()

    async def show(self, *, refreshes_on_opening: bool) -> None:
        """Until it is cancelled. A socket that closes, or a fetch that fails, ends the benchmark."""
        _, html = await request(self.url, self.path, self.cookie)
        found = [{name: unescape(value) for name, value in _ATTRIBUTE.findall(tag)} for tag in _REGION.findall(html)]
        regions: list[Region] = []
        for one in found:
            if "data-live-too" in one:
                regions[-1].topics.update(one["data-live-too"].split())
            elif "data-live" in one or "/runs/" in self.path:
                regions.append(self._region(one))
        address = f"{self.url.replace('http', 'ws')}/w/acme/live"
        options = {"origin": self.url, "additional_headers": self.cookie, "ping_interval": None, "open_timeout": 120}
        async with connect(address, proxy=None, compression=None, **options) as socket, asyncio.TaskGroup() as tasks:
            self._socket = socket
            await socket.send(json.dumps({"watch": sorted({topic for one in regions for topic in one.topics})}))
            for region in regions:
                tasks.create_task(region.keep_fresh())
            tasks.create_task(every(PING_SECONDS, lambda: socket.send("ping")))
            tasks.create_task(every(CATCH_UP_SECONDS, lambda: self._announce(regions, ["rights"])))
            await self._announce(regions, ["rights"] * refreshes_on_opening)
            self.is_open.set()
            self.tally.sockets += 1
            try:
                while True:
                    if "steps" in (message := json.loads(await socket.recv())):
                        self._steps_told.put_nowait(message["page"])
                    else:
                        await self._announce(regions, message["topics"])
            finally:
                self.tally.sockets -= 1

    async def _announce(self, regions: list[Region], topics: list[str]) -> None:
        if "issues" in topics and self.path.endswith("/issues"):
            if self.listed_at:
                self.tally.list_delays.append(time.monotonic() - self.listed_at)
            self.listed_at = time.monotonic()
        for region in regions:
            if "rights" in topics or not region.topics.isdisjoint(topics):
                region.due.set()

    def _region(self, element: dict[str, str]) -> Region:
        source = element.get("data-src")
        if "data-transcript" in element:
            self.transcript = Region(element["data-transcript"], lambda: self._fetch_steps(str(source)), 0.08)
            return self.transcript

        async def fetch() -> None:
            await (self._fetch(source, []) if source else self._fetch_with_others(element["id"]))

        return Region(element["data-live"], fetch, 0.1)

    async def _fetch(self, path: str, ids: list[str]) -> None:
        began = time.monotonic()
        await request(self.url, path, self.cookie | {"X-Region": " ".join(ids), "X-Watched": ""})
        self.tally.refreshes.append(1000 * (time.monotonic() - began))
        self.tally.counts["other fetches"] += 1

    async def _fetch_with_others(self, id: str) -> None:
        if not self._together:
            self._shared = asyncio.create_task(self._fetch_together())
        self._together.append(id)
        await self._shared

    async def _fetch_together(self) -> None:
        ids, self._together = self._together, []
        await self._fetch(self.path, ids)

    async def _fetch_steps(self, source: str) -> None:
        page = None
        if self.resume_from:
            await self._socket.send(json.dumps({"steps": source.split("/")[-2], "first": self.resume_from}))
            page = await self._steps_told.get()
        if page is None:
            headers, html = await request(self.url, f"{source}?from={self.resume_from}", self.cookie | {"X-Region": ""})
            page = {"html": html, "resume_from": int(headers["x-resume-from"]), "more": headers["x-more"]}
        now, self.resume_from = time.monotonic(), page["resume_from"]
        made = [self.tally.in_flight.pop(mark, None) for mark in _MARK.findall(page["html"])]
        self.tally.delays += [1000 * (now - moment) for moment in made if moment]
        self.tally.counts["fetches of steps"] += 1
        if page["more"] and self.transcript:
            self.transcript.due.set()


async def every(seconds: float, act: Callable[[], Awaitable[object]]) -> None:
    """From a moment of its own, since people don't open their pages together."""
    await asyncio.sleep(random.uniform(0, seconds))
    while True:
        await act()
        await asyncio.sleep(seconds)
