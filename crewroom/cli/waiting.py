"""Waiting for work that goes on at the server, whatever becomes of the command."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from crewroom.cli.terminal import tell
from workspace.errors import Problem

LONGEST_PAUSE = 2.0  # seconds
INTERRUPTED = 130


def pause_after(last_news: float) -> None:
    """Asks often while things happen, and seldom once they don't."""
    time.sleep(min(0.1 + (time.monotonic() - last_news) / 10, LONGEST_PAUSE))


@contextmanager
def leaving_it_going(way_back: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("", way_back)
        raise typer.Exit(INTERRUPTED) from None
    except Problem as problem:
        raise Problem(f"{problem.message}\n{way_back}") from None
