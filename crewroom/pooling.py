"""PostgreSQL's connections, set up so that neither its restart nor a frozen process holds up the rest."""

from functools import partial
from typing import Any

RECONNECT_SECONDS = 3  # the pool's pauses double, so it had better give up, and let the next request try afresh


def pool_options(size: int, *, idle_seconds: int) -> dict[str, Any]:
    """A process that froze or was cut off inside a transaction keeps its locks for `idle_seconds`; 0 is for ever."""
    check = partial(_check, idle_seconds)
    return {"min_size": 2, "max_size": size, "check": check, "reconnect_timeout": RECONNECT_SECONDS}


def _check(idle_seconds: int, connection: Any) -> None:
    """Any statement proves the connection, so the limit costs nothing here. A pooler may refuse it at connecting."""
    pool = connection._pool
    try:
        connection.autocommit = True
        connection.execute(f"SET idle_in_transaction_session_timeout = {idle_seconds * 1000}" if idle_seconds else "")
    except Exception:
        pool.drain()  # after a restart all are dead, and it would find them one by one, pausing longer each time
        raise
