"""Production mode under a crowd: how soon an event reaches the page that watches its run, and whether memory grows.

Two web servers behind nginx, a worker, a scheduler, PostgreSQL and Redis are real. The browsers and daemons are light
clients in this one process, which speak the real protocols.
"""

import argparse
import asyncio
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import redirect_stdout
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit

from benchmarks.figures import IS_SHORT, cpu_seconds, p95, pss_mib, show, show_figure, show_heading, with_children
from benchmarks.production.crowd import Crowd, Size
from tests.support.cluster import Cluster

SAMPLES = 10
WARM_UP_SECONDS = 5 if IS_SHORT else 20
FLAT_PERCENT = 5


def seed(cluster: Cluster, people: int) -> list[dict[str, str]]:
    env = cluster.env | {"DJANGO_SETTINGS_MODULE": "crewroom.settings"}
    command = [sys.executable, "-m", "benchmarks.production.seed", str(people)]
    return json.loads(subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout)


def cpu_by_part(cluster: Cluster) -> dict[str, float]:
    return {part.name: cpu_seconds(part.process.pid) for part in cluster.parts} | {"clients": time.process_time()}


def sum_ms() -> float:
    """How fast the machine is just now."""
    return 1000 * timeit("sum(range(100_000))", timer=time.thread_time, number=3) / 3


def memory_of(parts: list) -> float:
    return pss_mib(process for part in parts for process in with_children(part.process.pid))


async def measure(cluster: Cluster, people: list[dict[str, str]], size: Size, seconds: float) -> None:
    async with asyncio.TaskGroup() as tasks:
        crowd, empty = Crowd(cluster.url, people, size, tasks), memory_of(cluster.webs)
        await crowd.gather()
        tally = crowd.tally
        show(f"  {tally.sockets} browser sockets, {size.daemons} daemons and {tally.streaming} runs are under way")
        await asyncio.sleep(WARM_UP_SECONDS)
        for so_far in (tally.delays, tally.list_delays, tally.refreshes, tally.counts):
            so_far.clear()
        began, cpu, memory = time.monotonic(), cpu_by_part(cluster), [memory_of(cluster.roles)]
        for sample in range(1, SAMPLES + 1):
            seen, used = len(tally.delays), sum(cpu_by_part(cluster).values())
            await asyncio.sleep(began + sample * seconds / SAMPLES - time.monotonic())
            used = (sum(cpu_by_part(cluster).values()) - used) * SAMPLES / seconds
            memory.append(await asyncio.to_thread(memory_of, cluster.roles))
            show(
                f"    {time.monotonic() - began:4.0f} s: {tally.sockets} sockets, {tally.streaming} streaming, "
                f"{memory[-1]:.0f} MiB, {used:.2f} cores, p95 {p95(tally.delays[seen:] or [0, 0]):.0f} ms"
                f" (the sum takes {sum_ms():.1f} ms)"
            )
        ended, counts = time.monotonic(), dict(tally.counts)
        cores = {name: (now - cpu[name]) / (ended - began) for name, now in cpu_by_part(cluster).items()}
        by_part = {part.name: memory_of([part]) for part in cluster.parts}
        while next(iter(tally.in_flight.values()), ended) < ended and time.monotonic() < ended + 30:
            await asyncio.sleep(0.1)
        lost = sum(made < ended for made in tally.in_flight.values())
        for task in crowd.started:
            task.cancel()
    delays, half = tally.delays, memory[SAMPLES // 2]
    more = f"median {median(delays):.0f}, slowest {max(delays):.0f}, of {len(delays):,}"
    show_figure("From an event to its browser, p95", p95(delays), "ms", 250, more=more)
    show_figure("Events that never arrived", lost, "", 0)
    more = f"{memory[0]:.0f} MiB at first, {half:.0f} halfway, {memory[-1]:.0f} at the end"
    show_figure("Growth of Crewroom's memory (PSS)", 100 * (memory[-1] / memory[0] - 1), "%", FLAT_PERCENT, more=more)
    show(f"  A region's fetch takes {median(tally.refreshes):.0f} ms (median), p95 {p95(tally.refreshes):.0f}")
    if tally.list_delays:
        show(f"  A page that watches all issues is refreshed every {median(tally.list_delays):.0f} s (median)")
    show("  A second: " + ", ".join(f"{count / (ended - began):.1f} {what}" for what, count in sorted(counts.items())))
    show(f"  Cores, {sum(cores.values()):.2f} in all: " + ", ".join(f"{name} {n:.2f}" for name, n in cores.items()))
    show("  MiB at the end: " + ", ".join(f"{name} {mib:.0f}" for name, mib in by_part.items()))
    show(f"  The two web servers had {empty:.0f} MiB before anyone came")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="a tenth of the crowd, for 20 seconds")
    parser.add_argument("--seconds", type=float, default=20 if IS_SHORT else 600)
    parser.add_argument("--scale", type=float, default=0.1 if IS_SHORT else 1)
    parser.add_argument("--events-a-second", type=float, default=1, help="of each run")
    given = parser.parse_args()
    size = Size(*(round(count * given.scale) for count in (1000, 200, 100)), given.events_a_second)
    most_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1] % 2**63, 16384)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    show_heading(f"Production mode on {os.cpu_count()} cores")
    with TemporaryDirectory() as folder, redirect_stdout(None), Cluster(folder, workers=1, fsync=True) as cluster:
        people = seed(cluster.start(), size.daemons)
        try:
            asyncio.run(measure(cluster, people, size, given.seconds))
        finally:
            errors = [line for line in cluster.output().splitlines() if "ERROR" in line or "Traceback" in line]
            show(f"  Errors in the logs: {len(errors)}" + "".join(f"\n    {line[:300]}" for line in errors[:5]))


if __name__ == "__main__":
    main()
