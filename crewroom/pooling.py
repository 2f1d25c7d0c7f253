"""PostgreSQL's connections, set up so that neither its restart nor a frozen process holds up the rest."""

import select
import time
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

RECONNECT_SECONDS = 3  # the pool's pauses double, so it had better give up, and let the next request try afresh
TRUSTED_SECONDS = 2

_proved_at: WeakKeyDictionary[Any, float] = WeakKeyDictionary()


def pool_options(size: int, *, idle_seconds: int) -> dict[str, Any]:
    """A process that froze or was cut off inside a transaction keeps its locks for `idle_seconds`; 0 is for ever."""
    # Only `prepared` queries have a plan to keep. Compiling one to machine code takes longer than any of ours runs.
    settings = "SET plan_cache_mode = force_generic_plan; SET jit = off"
    settings += f"; SET idle_in_transaction_session_timeout = {idle_seconds * 1000}" * bool(idle_seconds)
    check = partial(_check, settings)
    return {"min_size": 2, "max_size": size, "check": check, "reconnect_timeout": RECONNECT_SECONDS}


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
