"""Taking turns. Calls come from several event loops, so only locks of threads are shared."""

import threading
from asyncio import sleep, to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from importlib import import_module
from time import monotonic
from types import ModuleType

from django.conf import settings

LONGEST_WAIT = 20  # seconds, for one turn
LONGEST_HOLD = 3600  # after which a service that said to stay away is asked again

_finding = threading.Lock()


class Pace:
    """Spaces the requests to one service: this process's, and in production all processes'."""

    def __init__(self, whom: str, per_second: float) -> None:
        self.whom, self.per_second = whom, per_second
        self._next, self._lock = monotonic(), threading.Lock()

    async def turn(self) -> float:
        """Waits for one and returns 0; or, if that would take too long, returns the seconds still to wait."""
        deadline = monotonic() + LONGEST_WAIT
        while True:
            with self._lock:
                now = monotonic()
                if (wait := self._next - now) <= 0:
                    self._next = now + 1 / self.per_second
            if wait <= 0 and settings.ROLE:
                wait = await to_thread(_shared().take_turn, self.whom, 1 / self.per_second)
            if wait <= 0:
                return 0
            if now + wait > deadline:
                return wait
            await sleep(wait)

    async def hold(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, monotonic() + min(seconds, LONGEST_HOLD))
        if settings.ROLE:
            await to_thread(_shared().hold, self.whom, min(seconds, LONGEST_HOLD))


def _shared() -> ModuleType:
    return import_module("crewroom.shared_counts")


def pace_of(whom: str, per_second: float) -> Pace:
    with _finding:  # or two threads could each make one
        return _pace_of(whom, per_second)


@lru_cache(maxsize=512)
def _pace_of(whom: str, per_second: float) -> Pace:
    return Pace(whom, per_second)


@asynccontextmanager
async def holding(places: threading.Semaphore) -> AsyncIterator[None]:
    while not places.acquire(blocking=False):
        await sleep(0.02)
    try:
        yield
    finally:
        places.release()
