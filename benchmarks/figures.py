"""What the benchmarks share: the short form, reading processes, and a figure beside its goal."""

import sys
import timeit
from collections.abc import Iterable, Sequence
from contextlib import suppress
from statistics import quantiles

import psutil

IS_SHORT = "--short" in sys.argv  # only to see that it works
MIB = 2**20


def show(line: str) -> None:
    """Past the redirection that hides the servers' logs."""
    print(line, file=sys.__stdout__, flush=True)


def show_heading(title: str) -> None:
    speed = min(timeit.repeat("sum(range(100000))", number=20, repeat=5)) * 50
    show(f"{title}{', short form' * IS_SHORT} (this machine sums 100,000 numbers in {speed:.1f} ms)")


def show_figure(what: str, value: float, unit: str, goal: float, *, at_least: bool = False, more: str = "") -> None:
    verdict = "holds " if (value >= goal if at_least else value <= goal) else "MISSED"
    show(f"  {what:<46}{value:8.2f} {unit:<4} goal {goal:<4} {verdict} {more}".rstrip())


def p95(samples: Sequence[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def with_children(pid: int) -> list[psutil.Process]:
    return [process := psutil.Process(pid), *process.children(recursive=True)]


def pss_mib(processes: Iterable[psutil.Process]) -> float:
    """A page that processes share is divided among them."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / MIB


def unshared_mib(processes: Iterable[psutil.Process]) -> float:
    """What PSS would be if no other program had the same libraries open. Neighbours can't lower it."""
    own, shared = 0, dict[str, int]()
    for process in processes:
        for mapped in process.memory_maps():
            own += mapped.private_clean + mapped.private_dirty
            shared[mapped.path] = max(shared.get(mapped.path, 0), mapped.shared_clean + mapped.shared_dirty)
    return (own + sum(shared.values())) / MIB


def megabytes(process: psutil.Process) -> str:
    return f"{process.memory_info().rss / 1e6:.0f} MB"


def own_cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def cpu_seconds(pid: int) -> float:
    """With its children's, living or ended."""
    total = 0.0
    for process in with_children(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
