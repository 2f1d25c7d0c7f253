"""How many runs may work at once."""

import asyncio
from collections.abc import Callable

from crewroom.protocol import Lease


class Slots:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.on_release: Callable[[], None] = lambda: None
        self.holders: set[Lease] = set()
        self.released = asyncio.Event()

    def is_open_to(self, lease: Lease) -> bool:
        return lease in self.holders or len(self.holders) < self.limit

    async def take(self, lease: Lease) -> None:
        while not self.is_open_to(lease):
            self.released.clear()
            await self.released.wait()
        self.holders.add(lease)

    def release(self, lease: Lease) -> None:
        self.holders.discard(lease)
        self.released.set()
        self.on_release()
