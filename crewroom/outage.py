"""Riding out a database that is restarting."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from django.db import InterfaceError, InternalError, OperationalError

from crewroom.sockets import in_thread
from workspace.errors import Problem

OUTAGE = (InterfaceError, OperationalError, InternalError)  # the last, for a transaction that was idle too long
TRIES, SECONDS_BETWEEN_TRIES = 30, 1


class Unavailable(Problem):
    code, status, seconds = "unavailable", 503, 2

    def __init__(self, advice: str = "Try again shortly.", *, method: str | None = None) -> None:
        if method in ("GET", "HEAD", "OPTIONS"):
            super().__init__("The database didn't answer. Try again shortly.")
        else:
            super().__init__(f"The database didn't answer, so this may or may not have been done. {advice}")


def patiently[**P, R](function: Callable[P, R]) -> Callable[P, Awaitable[R]]:
    """`in_thread`, for what may be done twice: a commit can succeed and its reply be lost."""

    async def call(*given: P.args, **named: P.kwargs) -> R:
        for _ in range(TRIES - 1):
            with suppress(*OUTAGE):
                return await in_thread(function)(*given, **named)
            await asyncio.sleep(SECONDS_BETWEEN_TRIES)
        return await in_thread(function)(*given, **named)

    return call
