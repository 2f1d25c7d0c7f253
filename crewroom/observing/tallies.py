"""Counting, in any number of processes on any number of computers.

Each process counts in memory, and every few seconds adds that to totals in the database. So whichever one is scraped
gives the whole, and no total falls when a process ends or Redis is wiped. Without a metrics token nothing is counted.
"""

import atexit
import logging
import os
import threading
import time
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import zip_longest
from uuid import uuid4

from django.conf import settings
from django.db import Error, close_old_connections, transaction
from django.utils import timezone

from workspace.models import OpenSockets, Tally

log = logging.getLogger(__name__)

SAVE_SECONDS = 5
SILENCE = timedelta(seconds=4 * SAVE_SECONDS)  # after which a process's sockets are taken to have died with it
SEPARATOR = "\t"


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    help: str
    labels: tuple[str, ...] = ()
    buckets: tuple[float, ...] = ()  # of a histogram. Other bounds need another name, since totals are stored.


REQUESTS = Measure("crewroom_http_requests", "HTTP requests answered.", ("method", "route", "status"))
REQUEST_SECONDS = Measure(
    "crewroom_http_request_duration_seconds",
    "Time from a request's arrival to the end of its reply.",
    ("route",),
    (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
START_SECONDS = Measure(
    "crewroom_run_start_delay_seconds",
    "Time from a run's request to its first start.",
    ("queue",),
    (0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 60, 300, 1800, 7200),
)
RUNS_ENDED = Measure("crewroom_runs_ended", "Runs that have ended, by state.", ("state",))
LEASES_EXPIRED = Measure("crewroom_leases_expired", "Leases that the sweeper found expired.")
SWEPT = Measure("crewroom_sweeper_last_run_timestamp_seconds", "When a sweep last came to its end; 0 if none has.")

type Series = dict[str, list[float]]  # by labels: a count; or a count for each bucket, and then the sum


class _Process:
    def __init__(self) -> None:
        self.id, self.lock, self.saving = uuid4(), threading.Lock(), threading.Lock()
        self.unsaved: dict[Measure, Series] = {}
        self.sockets: Counter[str] = Counter()
        self.has_row = self.has_saver = False


_process = _Process()
os.register_at_fork(after_in_child=lambda: _Process.__init__(_process))


def count(measure: Measure, *labels: str) -> None:
    if settings.METRICS_TOKEN:
        with _process.lock:
            _numbers(measure, labels, 1)[0] += 1


def observe(measure: Measure, value: float, *labels: str) -> None:
    if settings.METRICS_TOKEN:
        with _process.lock:
            numbers = _numbers(measure, labels, len(measure.buckets) + 2)
            numbers[bisect_left(measure.buckets, value)] += 1
            numbers[-1] += value


def count_on_commit(measure: Measure, *labels: str) -> None:
    if settings.METRICS_TOKEN:
        transaction.on_commit(partial(count, measure, *labels))


def observe_on_commit(measure: Measure, value: float, *labels: str) -> None:
    if settings.METRICS_TOKEN:
        transaction.on_commit(partial(observe, measure, value, *labels))


def note_sweep() -> None:
    if settings.METRICS_TOKEN:
        with _process.lock:
            _numbers(SWEPT, (), 1)[0] = time.time()


def count_sockets(kind: str, change: int) -> None:
    if settings.METRICS_TOKEN:
        with _process.lock:
            _start_saver()
            _process.sockets[kind] += change


def save() -> None:
    """What can't be saved now is kept for the next time."""
    with _process.saving:
        with _process.lock:
            unsaved, _process.unsaved, sockets = _process.unsaved, {}, dict(+_process.sockets)
        if not (unsaved or sockets or _process.has_row):
            return
        try:
            _store(unsaved, sockets)
        except Error:
            with _process.lock:
                for measure, series in unsaved.items():
                    _merge(measure, series, into=_process.unsaved.setdefault(measure, {}))
            raise
        _process.has_row = bool(sockets)


def save_if_possible() -> None:
    try:
        save()
    except Error as error:
        log.warning("Can't save the metrics; it will be tried again: %s", error)
    finally:
        close_old_connections()


def forget_ended_processes() -> None:
    OpenSockets.objects.filter(seen_at__lt=timezone.now() - SILENCE).delete()


@transaction.atomic
def _store(unsaved: dict[Measure, Series], sockets: dict[str, int]) -> None:
    for measure in sorted(unsaved, key=lambda measure: measure.name):  # in one order, so that two can't deadlock
        tally, _ = Tally.objects.select_for_update().get_or_create(name=measure.name)
        _merge(measure, unsaved[measure], into=tally.series)
        tally.save(update_fields=["series"])
    if sockets:
        OpenSockets(pk=_process.id, by_kind=sockets, seen_at=timezone.now()).save()
    elif _process.has_row:
        OpenSockets.objects.filter(pk=_process.id).delete()


def _merge(measure: Measure, series: Series, *, into: Series) -> None:
    for labels, numbers in series.items():
        pairs = zip_longest(into.get(labels, ()), numbers, fillvalue=0)
        into[labels] = [max(pair) if measure is SWEPT else sum(pair) for pair in pairs]


def _numbers(measure: Measure, labels: tuple[str, ...], size: int) -> list[float]:
    _start_saver()
    return _process.unsaved.setdefault(measure, {}).setdefault(SEPARATOR.join(labels), [0] * size)


def _start_saver() -> None:
    if not _process.has_saver:
        _process.has_saver = True
        threading.Thread(target=_keep_saving, name="metrics", daemon=True).start()
        atexit.register(save_if_possible)


def _keep_saving() -> None:
    while True:
        time.sleep(SAVE_SECONDS)
        save_if_possible()
