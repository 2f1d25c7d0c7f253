"""Keeps a daemon running on the server's own computer, for the first owner."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from agents.models import Daemon
from crewroom.actions.runtimes import make_pairing_code
from workspace.models import Member
from workspace.principal import Principal

log = logging.getLogger(__name__)
_SERVER_ONLY = ("CREWROOM_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")


class LocalDaemon(threading.Thread):
    def __init__(self, state_dir: Path, flags: list[str]) -> None:
        super().__init__(name="local-daemon", daemon=True)
        self._flags = [f"--state-dir={state_dir}", f"--deny-read={settings.DATA_DIR}", "--exit-with-parent", *flags]
        self._stopping = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                if Daemon.objects.filter(is_local=True, token_digest="").exists():
                    return  # unpaired on purpose; it must not pass this computer on to another person
                code = self._pairing_code()
            except DatabaseError as error:
                log.warning("Can't start this computer's daemon yet: %s", error)
                code, pause = "", 5
            finally:
                connection.close()
            if code:
                self._run_process(code)
                pause = min(max(pause * 2, 1), 60)
            else:
                pause = max(pause, 0.25)

    def stop(self) -> None:
        self._stopping.set()
        if process := self._process:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(4)

    def _pairing_code(self) -> str:
        """Empty until the first run has made an owner. It pairs at each start, since the port may have changed."""
        owner = Member.objects.current().filter(daemons__is_local=True).first() or Member.objects.first_owner()
        return make_pairing_code(by=Principal.of(owner), is_local=True) if owner else ""

    def _run_process(self, code: str) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_SERVER_ONLY)}
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "crewroom", "daemon", *self._flags],
            env=environment | {"CREWROOM_URL": settings.LOCAL_URL, "CREWROOM_PAIRING_CODE": code},
            stdin=subprocess.PIPE,  # closes when this process dies, however it dies
            start_new_session=True,
        ) as self._process:
            self._process.wait()
