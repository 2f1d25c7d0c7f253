"""One line in the log when Redis goes away, and one when it is back, however many parts of a process notice."""

import logging
import threading

log = logging.getLogger(__name__)

_failing: set[str] = set()
_changing = threading.Lock()


def note_failure(part: str, error: BaseException) -> None:
    """The part must keep trying, and call `note_success`."""
    with _changing:
        if not _failing:
            log.warning("Can't reach Redis, and will keep trying: %s", error)
        _failing.add(part)


def note_success(part: str) -> None:
    with _changing:
        if _failing == {part}:
            log.warning("Redis is back.")
        _failing.discard(part)
