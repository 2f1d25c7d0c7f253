"""What systemd and launchd are both asked to do."""

import shlex
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from crewroom.daemon.errors import DaemonError

SECONDS_TO_ANSWER = 60
RESTART_SECONDS = 10


class Manager(ABC):
    final_status: int  # a daemon that exits with it is not started again
    file: Path

    @abstractmethod
    def check(self) -> None:
        """Raises if it can't be used here."""

    @abstractmethod
    def text(self, argv: Sequence[str], path: str) -> str: ...

    @abstractmethod
    def start(self) -> list[str]:
        """From the file as it now is, and at each boot. Returns what its owner should still know."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def log_command(self) -> str: ...


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=SECONDS_TO_ANSWER
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 127, "", str(error))


def order(*command: str) -> None:
    if (done := ask(*command)).returncode:
        raise DaemonError(f"`{shlex.join(command)}` failed: {(done.stderr or done.stdout).strip()}")
