"""Carries out a schedule, with a thread for each part, so that faults overlap. It is the parts' supervisor too."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

PATIENCE_SECONDS = 180  # for a part to be ready again, which may wait for others


@dataclass
class Struck:
    part: str
    kind: str
    at: float
    over_at: float


class Closed(Exception):
    pass


class Striker:
    def __init__(self, parts, log):
        self.struck, self.ended_alone = [], []
        self._parts, self._log = parts, log
        self._closed, self._pool = threading.Event(), ThreadPoolExecutor(len(parts))

    def carry_out(self, faults):
        """Returns once every part is ready again."""
        began = time.monotonic()
        own = {name: [fault for fault in faults if fault.part == name] for name in self._parts}
        work = [self._pool.submit(self._attend, self._parts[name], own[name], began) for name in self._parts]
        for one in work:
            one.result()
        self.restart_those_ended()

    def restart_those_ended(self):
        for part in self._parts.values():
            self._restart_if_ended(part)

    def close(self):
        self._closed.set()
        self._pool.shutdown()

    def _attend(self, part, faults, began):
        """On a slow machine it falls behind, since a part gets as long to work as it last took to come back."""
        rests_until = began
        for fault in faults:
            while (left := max(began + fault.at, rests_until) - time.monotonic()) > 0:
                self._sleep(min(left, 0.5))
                self._restart_if_ended(part)
            self._restart_if_ended(part)
            at = time.time()
            self._note(f"{fault.kind} {part} for {fault.seconds} s")
            self._strike(part, fault)
            self.struck.append(Struck(fault.part, fault.kind, at, time.time()))
            rests_until = time.monotonic() + time.time() - at

    def _strike(self, part, fault):
        if fault.kind == "wipe":
            part.wipe()
        elif fault.kind in ("pause", "sleep"):
            part.pause()
            self._sleep(fault.seconds)
            part.resume()
        else:
            part.kill() if fault.kind == "kill" else part.stop()
            self._sleep(fault.seconds)
            self._start(part)

    def _restart_if_ended(self, part):
        if not part.is_running:
            self._note(f"{part} ended by itself")
            self.ended_alone.append(part.name)
            self._start(part)

    def _start(self, part):
        """One that starts while its database is away may give up, and is then started again."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (part.is_running and part.is_ready()):
            assert time.monotonic() < deadline, f"{part} wasn't ready in {PATIENCE_SECONDS} s: see {part.log}"
            if not part.is_running:
                part.launch()
            self._sleep(0.3)
        self._note(f"{part} is ready")

    def _sleep(self, seconds):
        if self._closed.wait(seconds):
            raise Closed

    def _note(self, text):
        with self._log.open("a") as log:
            print(time.strftime("%H:%M:%S", time.gmtime()), text, file=log)
