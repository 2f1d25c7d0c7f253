"""Handing things to Redis from a thread of its own, so that no request waits for Redis or fails with it."""

import atexit
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable

from crewroom import redis_outage

log = logging.getLogger(__name__)

MOST_WAITING = 10_000  # beyond which the oldest are dropped
MOST_AT_ONCE = 200
RETRY_SECONDS = 0.5
SECONDS_AT_EXIT = 1


class Outbox[Item]:
    """`send` is given what has gathered, in order, and again while Redis fails. So an item may arrive twice."""

    def __init__(
        self,
        name: str,
        send: Callable[[list[Item]], None],
        *,
        outage: type[Exception],
        at_once: int = MOST_AT_ONCE,
        beat: float | None = None,
    ) -> None:
        """`send` raises `outage` when Redis fails. After `beat` seconds of silence, it is given an empty list."""
        self._name, self._send, self._outage, self._at_once, self._beat = name, send, outage, at_once, beat
        self._reset()
        os.register_at_fork(after_in_child=self._reset)
        atexit.register(self.flush)

    def _reset(self) -> None:
        self._waiting = deque[Item](maxlen=MOST_WAITING)
        self._changed = threading.Condition()
        self._is_started = self._is_sending = False

    def add(self, item: Item) -> None:
        with self._changed:
            self._waiting.append(item)
            if not self._is_started:
                self._is_started = True
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
            self._changed.notify_all()

    def flush(self, seconds: float = SECONDS_AT_EXIT) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not (self._waiting or self._is_sending), seconds)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._is_sending = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting, self._beat)
                items = [self._waiting.popleft() for _ in range(min(len(self._waiting), self._at_once))]
                self._is_sending = bool(items)
            self._send_until_taken(items)

    def _send_until_taken(self, items: list[Item]) -> None:
        while True:
            try:
                self._send(items)
                return redis_outage.note_success(self._name)
            except (self._outage, OSError) as error:
                redis_outage.note_failure(self._name, error)
                time.sleep(RETRY_SECONDS)
            except Exception:  # it would fail for ever, and hold up all the rest
                return log.exception("Dropped %d of the %s, which can't be sent", len(items), self._name)
