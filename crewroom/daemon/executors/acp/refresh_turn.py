"""Lets one tool at a time meet an expired sign-in.

A refresh token works once, and Codex and OpenCode take no lock while they use it. So the first tool goes ahead, and
the others start when it has saved the new token.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from crewroom.daemon.profiles.base import Profile

TURN_SECONDS = 90


async def until_refreshed(profile: Profile, seconds: float, is_needless: Callable[[], bool] = lambda: False) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while profile.sign_in_is_expiring() and not is_needless():
                await asyncio.sleep(0.1)


@asynccontextmanager
async def refresh_turn(
    lock: asyncio.Lock, profile: Profile, has_reached_model: Callable[[], bool]
) -> AsyncIterator[None]:
    """The turn passes on once the sign-in is fresh or proves needless, and at the latest on leaving."""
    await lock.acquire()
    watching = asyncio.create_task(until_refreshed(profile, TURN_SECONDS, has_reached_model))
    watching.add_done_callback(lambda _: lock.release())
    try:
        yield
    finally:
        watching.cancel()
