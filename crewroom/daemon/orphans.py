"""The second line behind the keeper: finds a tool's processes by a mark in their environment.

A mark, unlike a saved process id, can't come to mean a stranger's process.
"""

from contextlib import suppress

import psutil

MARK = "CREWROOM_PROCESS_MARK"


def end_marked(prefix: str) -> None:
    for _ in range(10):  # a process may fork while it is being found
        if not (found := marked(prefix)):
            return
        for process in found:
            with suppress(psutil.Error):
                process.kill()


def marked(prefix: str) -> set[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK, "").startswith(prefix):
                found |= {process, *process.children(recursive=True)}
    return found
