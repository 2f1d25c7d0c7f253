"""Locks among all of an installation's processes. Each ends with its holder, however that dies."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connection

FILES = "files"  # a backup has it alone, and whoever deletes files shares it
SCHEMA = "schema"  # a backup, restore or migration


@contextmanager
def alone(name: str) -> Iterator[None]:
    with _lock(name, "pg_advisory_lock", fcntl.LOCK_EX):
        yield


@contextmanager
def shared_if_free(name: str) -> Iterator[bool]:
    with _lock(name, "pg_try_advisory_lock_shared", fcntl.LOCK_SH | fcntl.LOCK_NB) as is_held:
        yield is_held


@contextmanager
def _lock(name: str, function: str, operation: int) -> Iterator[bool]:
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors, own_connection() as database:
            [answer] = database.execute(f"SELECT {function}(%s)", [zlib.crc32(f"crewroom {name}".encode())]).fetchone()
            yield answer is not False
        return
    with (settings.DATA_DIR / f"{name}.lock").open("w") as file:
        try:
            fcntl.flock(file, operation)
            is_held = True
        except BlockingIOError:
            is_held = False
        yield is_held


def own_connection() -> Any:
    """To PostgreSQL, outside the pool and any transaction."""
    return connection.Database.connect(**connection.get_connection_params(), autocommit=True)  # type: ignore[attr-defined]
