"""How fast pages are told to fetch their lists again: as fast as leaves this process room for everything else."""

import asyncio
import math
import time

TURNS_A_SECOND, TURNS_WHEN_BUSY, TURNS_WHEN_LATE = 20.0, 2.0, 0.2
BUSY = 0.4  # of a core, used by this process
LATE_SECONDS = 0.004  # by which its event loop wakes late, as when the whole computer is busy
TURNS_AT_ONCE = 10  # after a lull. More would hold up the transcripts while they are all drawn
LOOK_SECONDS = 0.05
LOAD_MEMORY_SECONDS, LATENESS_MEMORY_SECONDS = 4, 0.5  # or each short lull in a busy hour would let a burst through


class Pace:
    def __init__(self) -> None:
        self._turns, self._load, self._lateness = float(TURNS_AT_ONCE), 0.0, 0.0
        self._counted_at, self._used = time.monotonic(), time.process_time()

    async def next_turn(self) -> None:
        self._count(0)
        while self._turns < 1:
            due = time.monotonic() + LOOK_SECONDS
            await asyncio.sleep(LOOK_SECONDS)
            self._count(time.monotonic() - due)
        self._turns -= 1

    def _count(self, lateness: float) -> None:
        now, used = time.monotonic(), time.process_time()
        if (passed := now - self._counted_at) <= 0:
            return
        self._load -= math.expm1(-passed / LOAD_MEMORY_SECONDS) * ((used - self._used) / passed - self._load)
        self._lateness -= math.expm1(-passed / LATENESS_MEMORY_SECONDS) * (lateness - self._lateness)
        self._counted_at, self._used = now, used
        rate = TURNS_WHEN_BUSY if self._load > BUSY else TURNS_A_SECOND
        rate = TURNS_WHEN_LATE if self._lateness > LATE_SECONDS else rate
        self._turns = min(self._turns + passed * rate, TURNS_AT_ONCE)
