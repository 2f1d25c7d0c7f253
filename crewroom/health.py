"""Whether this process can do its work. Each probe has a connection of its own, so that a full pool can't stall it."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache

from django.conf import settings
from django.db import connection

PROBE_SECONDS = 2
FRESH_SECONDS = 0.5  # anyone may ask, so many share one answer
OK, UNREACHABLE = "ok", "unreachable"
# Or a probe of a database whose computer has vanished would hang for hours.
_IMPATIENT = {"keepalives_idle": 2, "keepalives_interval": 1, "keepalives_count": 3, "tcp_user_timeout": 5000}

log = logging.getLogger(__name__)

draining = threading.Event()
_probing = ThreadPoolExecutor(3, "health")
_asking = threading.Lock()
_latest: dict[Callable[[], dict[str, str]], tuple[float, Future[dict[str, str]]]] = {}
_last_faults = ""


def readiness(**own: bool) -> tuple[int, dict[str, object]]:
    """A status and a body. `own` says whether each part of this process is at work."""
    checks = {"database": UNREACHABLE} | ({"redis": UNREACHABLE} if settings.REDIS_URL else {})
    probes = [_shared(_database), *([_shared(_redis)] if settings.REDIS_URL else [])]
    for probe in wait(probes, PROBE_SECONDS).done:
        checks |= {} if probe.exception() else probe.result()
    checks |= {part: OK if works else "stalled" for part, works in own.items()}
    _log_change(", ".join(f"{part} {state}" for part, state in checks.items() if state != OK))
    status = "draining" if draining.is_set() else "ready" if set(checks.values()) == {OK} else "not ready"
    return 200 if status == "ready" else 503, {"status": status, "checks": checks}


def liveness() -> tuple[int, dict[str, object]]:
    done = wait([_shared(_database_alone)], PROBE_SECONDS).done
    if done and not done.pop().exception():
        return 200, {"status": OK}
    return 503, {"status": "the database is unreachable"}


def _log_change(faults: str) -> None:
    global _last_faults
    with _asking:
        if faults != _last_faults:
            log.warning(f"Not ready: {faults}." if faults else "Ready again.")
        _last_faults = faults


def _shared(probe: Callable[[], dict[str, str]]) -> Future[dict[str, str]]:
    """One that hangs is not begun again."""
    with _asking:
        began, latest = _latest.get(probe, (0, None))
        if latest is None or (latest.done() and (latest.exception() or time.monotonic() - began > FRESH_SECONDS)):
            _latest[probe] = time.monotonic(), _probing.submit(probe)
        return _latest[probe][1]


@cache
def _migrations() -> set[tuple[str, str]]:
    from django.db.migrations.loader import MigrationLoader

    return set(MigrationLoader(None).graph.nodes)


def _rows(query: str) -> list[tuple[str, ...]]:
    where = connection.get_connection_params() | (_IMPATIENT if connection.vendor == "postgresql" else {})
    with closing(connection.Database.connect(**where)) as own:  # type: ignore[attr-defined]
        return own.execute(query).fetchall()


def _database_alone() -> dict[str, str]:
    _rows("SELECT 1")
    return {"database": OK}


def _database() -> dict[str, str]:
    applied = set(_rows("SELECT app, name FROM django_migrations"))
    return {"database": OK, "migrations": OK if _migrations() <= applied else "unapplied"}


def _redis() -> dict[str, str]:
    from redis import Redis

    with Redis.from_url(settings.REDIS_URL, socket_connect_timeout=PROBE_SECONDS, socket_timeout=PROBE_SECONDS) as own:
        own.ping()
    return {"redis": OK}
