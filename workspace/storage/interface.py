import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from workspace.errors import Invalid, NotFound, Problem

log = logging.getLogger(__name__)

CHUNK = 2**18
_KEY = re.compile(r"[a-z0-9][a-z0-9.-]{0,99}(/[a-z0-9][a-z0-9.-]{0,99}){1,3}")


class StoreDown(Problem):
    code = "storage_unavailable"
    status = 503


class Missing(NotFound):
    def __init__(self) -> None:
        super().__init__("This file is missing from the server's storage.")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass(frozen=True)
class Opened:
    size: int
    chunks: Iterator[bytes]


class Store(Protocol):
    """Each of these may raise StoreDown."""

    place: str  # for the operator
    is_remote: bool

    def put(self, key: str, content: Readable) -> None:
        """All of it, durably, or none."""

    def get(self, key: str) -> Opened:
        """Raises Missing at once, not at the first chunk."""

    def delete(self, key: str) -> None:
        """Also fine if it isn't there."""

    def keys(self, under: str = "") -> Iterator[str]: ...

    def check(self) -> None:
        """Writes, reads and deletes a file. Its error is for the operator."""


def missing(key: str, place: str) -> Missing:
    """Only what a row names is asked for, so its operator must hear of it."""
    log.error("The file %s is missing from %s.", key, place)
    return Missing()


def chunks_of(content: Readable) -> Iterator[bytes]:
    return iter(lambda: content.read(CHUNK), b"")


def checked(key: str) -> str:
    if not _KEY.fullmatch(key):
        raise Invalid(f"{key[:100]!r} is not the name of a stored file.")
    return key
