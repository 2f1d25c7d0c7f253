"""PostgreSQL's connections, set up so that neither its restart nor a frozen process holds up the rest."""

import logging
import select
import threading
import time
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

RECONNECT_SECONDS = 3  # the pool's pauses double, so it had better give up, and let the next request try afresh
TRUSTED_SECONDS = 2
SPARE_SECONDS = 15  # after which one that wasn't needed is closed: each makes all its plans again after an ANALYZE
PATIENT_SECONDS = 30  # for a connection, which is enough for a restart
HASTY_SECONDS = 0.1
LOOK_SECONDS = 0.5

log = logging.getLogger(__name__)

_proved_at: WeakKeyDictionary[Any, float] = WeakKeyDictionary()


def pool_options(size: int, *, idle_seconds: int, is_hasty: bool = False) -> dict[str, Any]:
    """A process that froze or was cut off inside a transaction keeps its locks for `idle_seconds`; 0 is for ever.

    With `is_hasty`, nothing waits for a database that has already been away for longer than a restart takes.
    """
    # Only `prepared` queries have a plan to keep. Compiling one to machine code takes longer than any of ours runs.
    settings = "SET plan_cache_mode = force_generic_plan; SET jit = off"
    settings += f"; SET idle_in_transaction_session_timeout = {idle_seconds * 1000}" * bool(idle_seconds)
    lookout = _Lookout(is_hasty)

    def check(connection: Any) -> None:
        _check(settings, connection)
        lookout.away_since = time.monotonic()  # no earlier, whether or not it takes new connections

    options = {"min_size": 2, "max_size": size, "check": check, "timeout": PATIENT_SECONDS, "max_idle": SPARE_SECONDS}
    return options | {"reconnect_timeout": RECONNECT_SECONDS, "reconnect_failed": lookout.begin}


class _Lookout:
    """Watches for the database's return, once the pool has given up."""

    def __init__(self, is_hasty: bool) -> None:
        self.away_since, self._is_hasty, self._watching = 0.0, is_hasty, threading.Lock()

    def __deepcopy__(self, _: object) -> "_Lookout":
        return self  # Django copies a connection's settings

    def begin(self, pool: Any) -> None:
        if self._watching.acquire(blocking=False):
            self.away_since = max(self.away_since, time.monotonic() - RECONNECT_SECONDS)
            threading.Thread(target=self._watch, args=[pool], name="database", daemon=True).start()

    def _watch(self, pool: Any) -> None:
        try:
            if error := _failure_to_connect(pool):
                log.warning("Can't reach the database, and will keep trying: %s", error)
                while not pool.closed and _failure_to_connect(pool):
                    if self._is_hasty:
                        pool.timeout = max(self.away_since + PATIENT_SECONDS - time.monotonic(), HASTY_SECONDS)
                    time.sleep(LOOK_SECONDS)
                if not pool.closed:
                    log.warning("The database is back.")
        finally:
            pool.timeout = PATIENT_SECONDS
            self._watching.release()
        with suppress(Exception), pool.connection():  # those that wait are served only when the pool is asked again
            pass


def _failure_to_connect(pool: Any) -> Exception | None:
    try:
        pool.connection_class.connect(pool.conninfo, **(pool.kwargs or {})).close()
    except Exception as error:
        return error
    return None


def _check(settings: str, connection: Any) -> None:
    """The settings are a new connection's first statement, since a pooler may refuse them at connecting."""
    pool, now, proved_at = connection._pool, time.monotonic(), _proved_at.get(connection)
    try:
        if proved_at and now - proved_at < TRUSTED_SECONDS and not _has_hung_up(connection):
            return
        connection.autocommit = True
        connection.execute("" if proved_at else settings)
        _proved_at[connection] = now
    except Exception:
        pool.drain()  # after a restart all are dead, and it would find them one by one, pausing longer each time
        raise


def _has_hung_up(connection: Any) -> bool:
    """Nothing else makes an idle connection readable."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
