"""`crewroom up` beside its goals: starting a tool, runs a second, a comment, a restart, idling, and its size."""

import os
import shutil
import subprocess
import time
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import mention_to_start
from benchmarks.figures import (
    IS_SHORT,
    MIB,
    cpu_seconds,
    p95,
    pss_mib,
    show,
    show_figure,
    show_heading,
    unshared_mib,
    with_children,
)
from tests.support.installation import Installation, Person, wait_for

ROOT = Path(__file__).parent.parent
MENTIONS, COMMENTS, RUNS, RESTARTS, IDLE_SECONDS = (15, 50, 60, 1, 9) if IS_SHORT else (100, 300, 300, 5, 30)
SETTLE_SECONDS = 3
SHIPPED = ("crewroom", "workspace", "agents", "runs", "templates", "static")


def mentions(installation: Installation, ada: Person) -> None:
    ours, floor = mention_to_start.measure(installation, ada, MENTIONS)
    more = f"p95 {p95(ours):.1f}; the floor {median(floor):.1f}, so {median(ours) / median(floor):.1f} ×"
    show_figure("Mention to process start, median", median(ours), "ms", 55, more=more)


def runs(installation: Installation, ada: Person) -> None:
    """One client mentions the agent on one issue after another, and the clock runs until the last run has ended."""
    agent = ada.post("/v1/agents", name="Idler", runtime=ada.runtimes("noop")["noop"]["id"], max_concurrent_runs=10)
    keys = [ada.new_issue() for _ in range(RUNS)]
    began, cpu = time.time(), cpu_seconds(installation.server.pid)
    started = [ada.mention(key, agent) for key in keys]
    ada.succeeds(started[-1], 120)
    cpu = cpu_seconds(installation.server.pid) - cpu
    ended = max(datetime.fromisoformat(ada.succeeds(run)["finished_at"]).timestamp() for run in started)
    assert all(len(ada.comments_by(key, agent)) == 1 for key in keys)
    more = f"{1000 * cpu / RUNS:.0f} ms of the server's CPU each"
    show_figure("No-op runs a second", RUNS / (ended - began), "", 25, at_least=True, more=more)


def comments(ada: Person) -> None:
    keys, times = [ada.new_issue() for _ in range(10)], []
    for number in range(COMMENTS):
        began = time.perf_counter()
        ada.comment(keys[number % len(keys)], f"The export of batch {number} still times out after **30 s**.")
        times.append(1000 * (time.perf_counter() - began))
    show_figure("Post a comment, median", median(times), "ms", 20, more=f"p95 {p95(times):.1f}")


def restarts(installation: Installation, ada: Person) -> None:
    """From the signal to stop until the new server has answered a request that reads the database."""
    times, stops = [], []
    for _ in range(RESTARTS):
        wait_for_local_daemon(installation)
        began = time.perf_counter()
        installation.stop(installation.server)
        stops.append(time.perf_counter() - began)
        installation.start()
        ada.get("/v1/issues?limit=1")
        times.append(time.perf_counter() - began)
    show_figure("Restart to ready, median", median(times), "s", 2.5, more=f"of which stopping {median(stops):.2f}")


def wait_for_local_daemon(installation: Installation) -> None:
    def has_connected() -> bool:
        return "Connected to" in installation.output().rpartition("Crewroom is running")[2]

    wait_for("the local daemon", has_connected, 300)


def idling(installation: Installation, when: str) -> None:
    wait_for_local_daemon(installation)
    time.sleep(SETTLE_SECONDS)
    cpu = cpu_seconds(installation.server.pid)
    time.sleep(IDLE_SECONDS)
    load = 100 * (cpu_seconds(installation.server.pid) - cpu) / IDLE_SECONDS
    server, *daemon = with_children(installation.server.pid)
    more = f"the server {pss_mib([server]):.0f}, the local daemon {pss_mib(daemon):.0f}"
    more += f"; {unshared_mib([server, *daemon]):.0f} if nothing else shared their libraries"
    show_figure(f"Idle memory (PSS) {when}", pss_mib([server, *daemon]), "MiB", 180, more=more)
    show_figure(f"Idle CPU {when}, of one core", load, "%", 1)


def size(folder: Path) -> None:
    """The source, `make install`'s environment, and all the bytecode that use writes. Not Python itself, nor uv."""
    for name in SHIPPED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Makefile", "pyproject.toml", "requirements.txt", "README.md", "LICENSE", ".python-version"):
        shutil.copy(ROOT / name, folder)
    (folder / ".tools").symlink_to(ROOT / ".tools")
    outside = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "MAKEFLAGS")}
    subprocess.run(["make", "-s", "install"], cwd=folder, env=outside, check=True)
    installed = on_disk(folder)
    with TemporaryDirectory() as scratch, Installation(scratch, from_nothing=True) as installation:
        installation.program = str(folder / ".venv/bin/crewroom")
        installation.launch()
        wait_for("the first start", installation.is_ready, 600)
        assert installation.person("Ada", "owner").browser().get("/w/acme/issues").status_code == 200
        wait_for_local_daemon(installation)
    started, python = on_disk(folder), folder / ".venv/bin/python"
    if not IS_SHORT:
        with TemporaryDirectory() as scratch:
            everything = [python, "-P", Path(__file__).with_name("load_everything.py")]
            subprocess.run(everything, env={"CREWROOM_DATA_DIR": scratch}, check=True)
    more = f"{installed:.0f} as installed, {started:.0f} after a first start"
    show_figure(
        f"Installed size{', with every feature loaded' * (not IS_SHORT)}", on_disk(folder), "MiB", 350, more=more
    )
    if not IS_SHORT:
        subprocess.run([python, "-m", "compileall", "-qq", folder / ".venv/lib"], env={}, check=False)
        show(f"  With bytecode even for the modules that Crewroom never loads: {on_disk(folder):.0f} MiB")


def on_disk(folder: Path) -> float:
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / MIB


def main() -> None:
    show_heading("Embedded mode")
    with TemporaryDirectory() as folder, redirect_stdout(None), Installation(folder) as installation:
        ada = installation.start().person("Ada", "owner")
        tools = installation.command_tools(clock="date +%s%N", noop="echo Done.")
        wait_for_local_daemon(installation)
        daemon = installation.start_daemon(ada, "--no-detect", *tools)
        mentions(installation, ada)
        runs(installation, ada)
        comments(ada)
        installation.stop(daemon)
        idling(installation, "after that work")
        restarts(installation, ada)
    with TemporaryDirectory() as folder, redirect_stdout(None):
        size(Path(folder))


if __name__ == "__main__":
    main()
