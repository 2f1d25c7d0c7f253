"""The whole installation's metrics, in Prometheus's text format. Nothing here reads a run that has ended."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate

from django.db.models import Count, Min, Sum
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from agents.availability import Availability
from agents.models import Daemon
from crewroom.observing import tallies
from crewroom.observing.tallies import Measure, Series
from runs.budgets import today
from runs.models import Run, Spending
from runs.models.runs import IN_BULK
from runs.states import ENDED, UNFINISHED, RunStatus
from workspace.models import OpenSockets, Tally, Workspace

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4


def scrape() -> bytes:
    tallies.save()
    return generate_latest(_Installation())


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _totals()
        yield from _connections()
        yield from _queue()
        yield from _money()


def _totals() -> Iterator[Metric]:
    stored: dict[str, Series] = dict(Tally.objects.values_list("name", "series"))
    # Known series begin at 0, or Prometheus would miss their first rise.
    known = {tallies.REQUESTS: (), tallies.RUNS_ENDED: ENDED, tallies.LEASES_EXPIRED: ("",)}
    for measure, from_the_start in known.items():
        counter = CounterMetricFamily(measure.name, measure.help, labels=measure.labels)
        for labels, [total] in ({str(key): [0.0] for key in from_the_start} | stored.get(measure.name, {})).items():
            counter.add_metric(labels.split(tallies.SEPARATOR), total)
        yield counter
    for measure in (tallies.REQUEST_SECONDS, tallies.START_SECONDS):
        yield _histogram(measure, stored.get(measure.name, {}))
    yield GaugeMetricFamily(tallies.SWEPT.name, tallies.SWEPT.help, stored.get(tallies.SWEPT.name, {"": [0]})[""][0])


def _histogram(measure: Measure, series: Series) -> Metric:
    histogram = HistogramMetricFamily(measure.name, measure.help, labels=measure.labels)
    bounds = [*map(floatToGoString, measure.buckets), "+Inf"]
    for labels, [*counts, total] in series.items():
        histogram.add_metric(labels.split(tallies.SEPARATOR), list(zip(bounds, accumulate(counts), strict=True)), total)
    return histogram


def _connections() -> Iterator[Metric]:
    sockets = Counter({"browser": 0, "daemon": 0})
    for process in OpenSockets.objects.filter(seen_at__gte=timezone.now() - tallies.SILENCE):
        sockets.update(process.by_kind)
    yield _gauge("crewroom_open_sockets", "WebSockets open in all web processes.", "kind", sockets)
    daemons = Daemon.objects.exclude(connection="").only("connection", "heard_at", "connected_at")
    connected = sum(daemon.availability != Availability.OFFLINE for daemon in daemons)
    yield GaugeMetricFamily("crewroom_connected_daemons", "Daemons that are connected and heard from.", connected)


def _queue() -> Iterator[Metric]:
    now = timezone.now()
    counts = dict(Run.objects.unfinished().values_list("status").annotate(runs=Count("*")))
    by_state = {state.value: counts.get(state, 0) for state in UNFINISHED}
    yield _gauge("crewroom_runs", "Runs that have not ended, by state.", "state", by_state)
    unstarted = Run.objects.filter(status=RunStatus.QUEUED, started_at=None)
    oldest = unstarted.aggregate(ordinary=Min("created_at", filter=~IN_BULK), batch=Min("created_at", filter=IN_BULK))
    ages = {queue: max((now - (since or now)).total_seconds(), 0) for queue, since in oldest.items()}
    yield _gauge("crewroom_oldest_queued_run_age_seconds", "Of runs that are yet to start; 0 if none.", "queue", ages)
    overdue = Run.objects.leased().filter(lease_expires_at__lt=now).count()
    yield GaugeMetricFamily("crewroom_leases_overdue", "Expired leases that the sweeper is yet to deal with.", overdue)


def _money() -> Iterator[Metric]:
    budgets = dict(Workspace.objects.values_list("pk", "monthly_budget_eur"))
    this_month = Spending.objects.filter(workspace__in=Workspace.objects.values("pk"), day__gte=today().replace(day=1))
    spent = dict(this_month.values_list("workspace").annotate(Sum("eur")))
    yield GaugeMetricFamily("crewroom_month_spent_euros", "Billed this month, in all workspaces.", sum(spent.values()))
    shares = [eur / budgets[pk] if budgets[pk] else 1 for pk, eur in spent.items() if pk in budgets]
    about = "The largest share of its monthly budget that any workspace has spent."
    yield GaugeMetricFamily("crewroom_budget_spent_ratio", about, max(shares, default=0))


def _gauge(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
