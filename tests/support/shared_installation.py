"""An installation that many tests add people to. Starting `crewroom admin` for each would take a second."""

import json
import subprocess
import sys
from functools import cached_property

from tests.support.installation import Installation

# The real command, once for each line of arguments. A failure ends the process.
RUN_EACH_LINE = """
import json, sys
from django.db import connections
from crewroom.cli.main import app
for line in sys.stdin:
    app(["admin", *json.loads(line)], standalone_mode=False)
    connections.close_all()
"""


class SharedInstallation(Installation):
    def admin(self, *arguments):
        """For a command that prints one line."""
        print(json.dumps([*map(str, arguments)]), file=self._admin.stdin, flush=True)
        if not (said := self._admin.stdout.readline()):
            del self._admin  # so that the next test has another
            raise AssertionError(f"crewroom admin failed: {self.output()[-2000:]}")
        return said

    @cached_property
    def _admin(self):
        with self.log.open("ab") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            process = subprocess.Popen(
                [sys.executable, "-Pc", RUN_EACH_LINE], env=self.env, cwd=self.folder, text=True, **pipes
            )
        self.processes.append(process)
        return process
