"""Everyone at once: open pages, daemons, and runs that stream while someone watches each."""

import asyncio
import json
import random
import time
from collections import deque
from collections.abc import Coroutine
from dataclasses import dataclass
from itertools import cycle, islice

from benchmarks.production.browser import Page, Tally, request
from benchmarks.production.daemon import Daemon

RUN_SECONDS = 180
OPENING_AT_ONCE = 4
ELSEWHERE = ["issues/{issue}"] * 3 + ["issues"] * 2 + ["inbox"] * 2 + ["agents", "runs"]


@dataclass(frozen=True)
class Size:
    sockets: int
    daemons: int
    runs: int
    events_a_second: float  # of each run


class Crowd:
    def __init__(self, url: str, people: list[dict[str, str]], size: Size, tasks: asyncio.TaskGroup) -> None:
        self.url, self.people, self.size, self.tally, self._tasks = url, people, size, Tally(), tasks
        self.started: list[asyncio.Task[None]] = []
        self.may_stream, self._opening = asyncio.Event(), asyncio.Semaphore(OPENING_AT_ONCE)
        self._idle = deque((person, Daemon(url, person["daemon_token"], self.tally)) for person in people)

    async def gather(self) -> None:
        await asyncio.gather(*(self._open(daemon.serve(), daemon.is_open) for _, daemon in self._idle))
        for _ in range(self.size.runs):
            self.started.append(self._tasks.create_task(self._keep_a_run_going()))
        while self.tally.streaming < self.size.runs:
            await asyncio.sleep(0.1)
        places = islice(zip(cycle(self.people), cycle(ELSEWHERE)), self.size.sockets - self.size.runs)
        pages = [Page(self.url, one["session"], f"/w/acme/{path.format(**one)}", self.tally) for one, path in places]
        await asyncio.gather(*(self._open(page.show(refreshes_on_opening=False), page.is_open) for page in pages))
        self.may_stream.set()

    async def _open(self, work: Coroutine[None, None, None], is_open: asyncio.Event) -> None:
        async with self._opening:
            self.started.append(self._tasks.create_task(work))
            await is_open.wait()

    async def _keep_a_run_going(self) -> None:
        """A person mentions their agent, and opens the run's page. When it has ended, the next person does."""
        seconds, last_page = random.uniform(1, RUN_SECONDS), None
        try:
            while True:
                person, daemon = self._idle.popleft()
                async with self._opening:
                    body = json.dumps({"body": f"@{person['agent']} please look"}).encode()
                    bearer = {"Authorization": f"Bearer {person['token']}"}
                    _, posted = await request(self.url, f"/v1/issues/{person['issue']}/comments", bearer, body)
                    assert json.loads(posted)["runs"], f"A mention started no run: {posted}"
                    lease = await daemon.assigned.get()
                    page = Page(self.url, person["session"], f"/w/acme/runs/{lease.run}", self.tally)
                    showing = self._tasks.create_task(page.show(refreshes_on_opening=self.may_stream.is_set()))
                    self.started.append(showing)
                    last_page, before = showing, last_page
                    await page.is_open.wait()
                    if before:
                        before.cancel()
                await self._stream(daemon, seconds)
                self._idle.append((person, daemon))
                seconds = RUN_SECONDS
        finally:
            if last_page:
                last_page.cancel()

    async def _stream(self, daemon: Daemon, seconds: float) -> None:
        self.tally.streaming += 1
        await self.may_stream.wait()
        gap, first = 1 / self.size.events_a_second, random.randrange(100)
        due = time.monotonic() + random.uniform(0, gap)
        for number in range(first, first + max(round(seconds / gap), 1)):
            await asyncio.sleep(due - time.monotonic())  # by the clock, however slow the server is
            await daemon.add_event(number)
            due += gap * random.uniform(0.5, 1.5)
        await asyncio.sleep(due - time.monotonic())
        await daemon.finish()
        self.tally.streaming -= 1
        self.tally.counts["finished runs"] += 1
        while daemon.lease is None and self._awaits_its_events(due):
            await asyncio.sleep(0.05)

    def _awaits_its_events(self, made_before: float) -> bool:
        """So that a page isn't left before it has fetched its last. Marks are kept oldest first."""
        oldest = next(iter(self.tally.in_flight.values()), made_before)
        return oldest < made_before and time.monotonic() < made_before + 30
