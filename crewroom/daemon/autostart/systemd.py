"""A systemd user unit, with lingering, so that it runs when its owner isn't logged in."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from crewroom.daemon.autostart.manager import RESTART_SECONDS, Manager, ask, order
from crewroom.daemon.errors import DaemonError

_SYSTEMCTL = ("systemctl", "--user")


class Systemd(Manager):
    final_status = os.EX_CONFIG

    def __init__(self, suffix: str) -> None:
        self.unit = f"crewroom-daemon{suffix}.service"
        self.file = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user" / self.unit

    def check(self) -> None:
        if (asked := ask(*_SYSTEMCTL, "show-environment")).returncode:
            raise DaemonError(
                f"Can't reach your systemd: {asked.stderr.strip().rstrip('.')}. Log in as this user, not through su or "
                "sudo. Where there is no systemd, have your own supervisor run `crewroom daemon`."
            )

    def text(self, argv: Sequence[str], path: str) -> str:
        if re.search(r"""["'\\\x00-\x1f\x7f]""", argv[0]):
            raise DaemonError(f"systemd won't run a program with a quote or backslash in its path: {argv[0]}")
        # Variables are expanded in the arguments, but not in the program's path or in Environment.
        command = [_quoted(argv[0]), *(_quoted(word).replace("$", "$$") for word in argv[1:])]
        lines = [
            "# Written by `crewroom daemon install`, which replaces it each time.",
            "[Unit]",
            "Description=Crewroom daemon",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            f"ExecStart={' '.join(command)}",
            f"Environment={_quoted(f'PATH={path}')}",
            "Restart=always",
            f"RestartSec={RESTART_SECONDS}",
            f"RestartPreventExitStatus={self.final_status}",
            "# The daemon ends its own runs, and reports them.",
            "KillMode=mixed",
            "# A tool that runs out of memory fails its own run, and no other.",
            "OOMPolicy=continue",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def start(self) -> list[str]:
        order(*_SYSTEMCTL, "daemon-reload")
        order(*_SYSTEMCTL, "enable", self.unit)
        order(*_SYSTEMCTL, "restart", self.unit)
        user = str(os.getuid())
        if ask("loginctl", "show-user", user, "--property=Linger").stdout.strip() == "Linger=yes":
            return []
        if ask("loginctl", "--no-ask-password", "enable-linger", user).returncode == 0:
            return []
        return [f"For now it runs only while you are logged in. To mend that, run: sudo loginctl enable-linger {user}"]

    def remove(self) -> None:
        """Lingering stays, since other units may need it."""
        order(*_SYSTEMCTL, "disable", "--now", self.unit)
        self.file.unlink()
        order(*_SYSTEMCTL, "daemon-reload")

    def is_running(self) -> bool:
        return ask(*_SYSTEMCTL, "is-active", self.unit).returncode == 0

    def log_command(self) -> str:
        return f"journalctl --user-unit {self.unit}"


def _quoted(word: str) -> str:
    """As systemd.syntax(7) has it: C escapes inside double quotes, and %% for a percent sign."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda found: f"\\x{ord(found[0]):02x}", escaped) + '"'
