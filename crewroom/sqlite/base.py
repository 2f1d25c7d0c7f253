"""Requests come on any thread, and a new connection must read the whole schema and prepare each query anew."""

import sqlite3
import time
from collections import deque
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from django.db.backends.sqlite3 import base

MOST_IDLE = 4
UNUSED_SECONDS = 10  # each holds up to 2 MB


class DatabaseWrapper(base.DatabaseWrapper):
    idle: deque[tuple[str, sqlite3.Connection, float]] | None = None  # with their files, and since when

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._cursors = WeakSet[sqlite3.Cursor]()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._file = str(conn_params["database"])
        with suppress(IndexError):
            while self.idle is not None:
                file, kept, _ = self.idle.pop()
                if file == self._file:
                    return kept
                kept.close()
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: str | None = None) -> Any:
        self._cursors.add(cursor := super().create_cursor(name))
        return cursor

    def _close(self) -> None:
        is_clean = not (self.in_atomic_block or self.errors_occurred or self.connection.in_transaction)
        if self.idle is None or len(self.idle) >= MOST_IDLE or not is_clean:
            self._cursors.clear()
            super()._close()  # type: ignore[misc]
            return
        while self._cursors:  # one that is half read would hold the next request to an old state of the database
            self._cursors.pop().close()
        self.idle.append((self._file, self.connection, time.monotonic()))


def reuse_connections() -> None:
    """For a server, whose file is never replaced under it."""
    DatabaseWrapper.idle = deque()


def close_unused_connections() -> None:
    """The last one used is taken first, so those that only a busy moment needed grow old."""
    idle = DatabaseWrapper.idle
    with suppress(IndexError):  # a request took the last meanwhile
        while idle and len(idle) > 1 and time.monotonic() - idle[0][2] > UNUSED_SECONDS:
            idle.popleft()[1].close()
