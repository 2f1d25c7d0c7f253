"""How long an import takes, how much memory it needs, and whether people can comment meanwhile."""

import json
import re
import time
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory

import psutil

from benchmarks.sample_export import write_export
from tests.support.installation import Installation, Person, wait_for

ISSUES = 20_000
LOGGING = {"CREWROOM_LOG_LEVEL": "INFO"}  # an import then tells its longest transaction


@dataclass
class Imported:
    megabytes: float
    seconds: float
    growth: float  # of the server's memory, at its peak, in MB
    longest_transaction: str
    comment_times: list[float]

    def __str__(self) -> str:
        return (
            f"{self.megabytes:.0f} MB in {self.seconds:.1f} s; memory +{self.growth:.0f} MB; longest transaction "
            f"{self.longest_transaction}; a comment meanwhile: median {median(self.comment_times):.0f} ms, "
            f"slowest {max(self.comment_times):.0f} ms"
        )


def run_import(installation: Installation, person: Person, file: Path) -> Imported:
    """Through `crewroom import`, from its start to its end."""
    key, server = person.new_issue(), psutil.Process(installation.server.pid)
    person.comment(key, "Before")
    before = peak = server.memory_info().rss
    began, comment_times = time.monotonic(), []
    command = installation.spawn(
        "import", file, "--json", env={"CREWROOM_URL": installation.url, "CREWROOM_TOKEN": person.token}
    )
    while command.poll() is None:
        sent = time.monotonic()
        person.comment(key, "Meanwhile")
        comment_times.append((time.monotonic() - sent) * 1000)
        peak = max(peak, server.memory_info().rss)
        with suppress(TimeoutExpired):
            command.wait(1)
    seconds = time.monotonic() - began
    assert command.returncode == 0, installation.output()[-2000:]
    result = json.loads(re.findall(r'^\{"source".*', installation.output(), re.MULTILINE)[-1])
    assert result["created"] and not result["skipped"], result
    [longest] = wait_for(
        "the log", lambda: re.findall(r"longest transaction took (\d+ ms)", installation.output())[-1:]
    )
    return Imported(file.stat().st_size / 1e6, seconds, (peak - before) / 1e6, longest, comment_times)


def main() -> None:
    print(f"Importing {ISSUES:,} issues; the goal is 20 s")
    for comments in (0, 1):
        with TemporaryDirectory() as folder, redirect_stdout(None), Installation(folder, LOGGING) as installation:
            write_export(file := installation.folder / "jira.csv", issues=ISSUES, comments=comments)
            imported = run_import(installation, installation.start().person("Ada", "owner"), file)
        print(f"  With {ISSUES * comments:,} comments: {imported}", flush=True)


if __name__ == "__main__":
    main()
