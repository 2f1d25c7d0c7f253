"""A run's two time limits. Both stand still while a person is asked."""

import asyncio
from collections.abc import Callable

from crewroom.protocol import Finished


def duration(seconds: float) -> str:
    amount, unit = (seconds / 60, "minute") if seconds >= 60 else (seconds, "second")
    return f"{round(amount, 1):g} {unit}{'' if amount == 1 else 's'}"


class Clock:
    def __init__(self, max_seconds: float, stall_seconds: float, on_expiry: Callable[[Finished], None]) -> None:
        self.max_seconds, self.stall_seconds, self.on_expiry = max_seconds, stall_seconds, on_expiry
        self.loop = asyncio.get_running_loop()
        self.spent = self.running_since = self.last_activity = 0.0
        self.timer: asyncio.TimerHandle | None = None

    def run(self) -> None:
        if self.timer is None:
            self.running_since = self.last_activity = self.loop.time()
            self.check()

    def pause(self) -> None:
        if self.timer:
            self.timer.cancel()
            self.timer = None
            self.spent += self.loop.time() - self.running_since

    def note_activity(self) -> None:
        self.last_activity = self.loop.time()

    def check(self) -> None:
        now = self.loop.time()
        until_limit = self.max_seconds - self.spent - (now - self.running_since)
        until_stall = self.stall_seconds - (now - self.last_activity)
        if until_limit <= 0:
            self.on_expiry(Finished(outcome="failed", limit="time"))
        elif until_stall <= 0:
            reason = f"The run stalled: the tool was silent for {duration(self.stall_seconds)} and was stopped."
            self.on_expiry(Finished(outcome="failed", reason=f"{reason} See its last step, then retry."))
        else:
            self.timer = self.loop.call_later(min(until_limit, until_stall), self.check)
