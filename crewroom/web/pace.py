"""How fast pages are told to fetch their lists again: as fast as leaves this process room for everything else."""

import math
import time

TURNS_A_SECOND = 20
TURNS_WHEN_BUSY = 2
BUSY = 0.45  # of a core, used by this process
TURNS_AT_ONCE = 10  # after a lull. More would hold up the transcripts while they are all drawn
MEMORY_SECONDS = 0.5


class Pace:
    def __init__(self) -> None:
        self._turns, self._load = float(TURNS_AT_ONCE), 0.0
        self._counted_at, self._used = time.monotonic(), time.process_time()

    def take_turn(self) -> bool:
        now, used = time.monotonic(), time.process_time()
        passed = now - self._counted_at
        if passed > 0:
            weight = -math.expm1(-passed / MEMORY_SECONDS)
            self._load += weight * ((used - self._used) / passed - self._load)
            self._counted_at, self._used = now, used
        rate = TURNS_WHEN_BUSY if self._load > BUSY else TURNS_A_SECOND
        self._turns = min(self._turns + passed * rate, TURNS_AT_ONCE)
        has_turn = self._turns >= 1
        self._turns -= has_turn
        return has_turn
