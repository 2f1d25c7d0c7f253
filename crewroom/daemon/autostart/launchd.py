"""A launchd agent, which macOS starts when its owner logs in."""

import os
import plistlib
import re
import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from crewroom.daemon.autostart.manager import RESTART_SECONDS, Manager, ask, order
from crewroom.daemon.errors import DaemonError

SECONDS_TO_UNLOAD = 25  # launchd kills what outlasts SIGTERM by 20


class Launchd(Manager):
    final_status = 0

    def __init__(self, suffix: str, log: Path) -> None:
        self.label, self.log, self.domain = f"crewroom.daemon{suffix}", log, f"gui/{os.getuid()}"
        self.target = f"{self.domain}/{self.label}"
        self.file = Path.home() / "Library/LaunchAgents" / f"{self.label}.plist"

    def check(self) -> None:
        if ask("launchctl", "print", self.domain).returncode:
            raise DaemonError("launchd has no session for you. Log in at this Mac's screen, then run this again.")

    def text(self, argv: Sequence[str], path: str) -> str:
        agent = {
            "Label": self.label,
            "ProgramArguments": list(argv),
            "EnvironmentVariables": {"PATH": path},
            "WorkingDirectory": str(Path.home()),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            "ProcessType": "Interactive",  # or its tools would get a background job's share of CPU and disk
            "StandardErrorPath": str(self.log),
        }
        try:
            return plistlib.dumps(agent).decode()
        except ValueError:
            raise DaemonError("launchd can't be given a flag with a control character in it.") from None

    def start(self) -> list[str]:
        self._unload()
        order("launchctl", "enable", self.target)
        order("launchctl", "bootstrap", self.domain, str(self.file))
        return ["After a reboot, macOS starts it once you have logged in."]

    def remove(self) -> None:
        self._unload()
        self.file.unlink()

    def is_running(self) -> bool:
        return bool(re.search(r"^\s*state = running$", ask("launchctl", "print", self.target).stdout, re.MULTILINE))

    def log_command(self) -> str:
        return shlex.join(["tail", str(self.log)])

    def _unload(self) -> None:
        """`bootout` can return before the job is gone, and until then `bootstrap` fails."""
        ask("launchctl", "bootout", self.target)
        deadline = time.monotonic() + SECONDS_TO_UNLOAD
        while ask("launchctl", "print", self.target).returncode == 0:
            if time.monotonic() > deadline:
                raise DaemonError(f"launchd hasn't stopped {self.label}. Try again in a minute.")
            time.sleep(0.2)
