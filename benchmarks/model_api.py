"""What Crewroom adds to a model's step, 50 slow runs at once, and what a server costs before any of that."""

import threading
import time
from itertools import pairwise
from statistics import median, quantiles

import psutil

from benchmarks.figures import megabytes, own_cpu_seconds
from benchmarks.scripted_server import scripted_server
from tests.support.installation import Installation, Person, wait_for
from tests.support.providers import DEFAULT_MODELS, add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Forever, Reply, Say

STARTS, SETTLE_SECONDS = 5, 4
RUNS, STEPS, GOAL_MS = 6, 10, 30  # the first run warms up
REPLY_SECONDS = 0.3  # quick for a model
TRIVIAL = Call("search_issues", {"status": "cancelled"})  # finds nothing, and is recorded like any call
AT_ONCE, HELD_SECONDS = 50, 5


def start_up(installation: Installation) -> list[str]:
    """Of a workspace that has been set up, so that no migration is timed."""
    installation.stop(installation.server)
    walls, cpus = [], []
    for number in range(STARTS):
        began = time.perf_counter()
        server = psutil.Process(installation.start().server.pid)
        walls.append(time.perf_counter() - began)
        cpus.append(own_cpu_seconds(server))
        if number < STARTS - 1:
            installation.stop(installation.server)
    time.sleep(SETTLE_SECONDS)
    return [
        f"Start-up, median of {STARTS}: {median(walls):.2f} s, of which {median(cpus):.2f} s of CPU",
        f"Idle memory of the server: {megabytes(server)}",
    ]


def steps(ada: Person, model: ScriptedProvider, server: psutil.Process, kind: str) -> str:
    """From the end of a reply that calls a tool until the next request has arrived."""
    agent = ada.post("/v1/agents", name=f"Steps {kind}", runtime=add_provider(ada, model, kind)["id"])
    gaps, cpus = [], []
    for _ in range(RUNS):
        key, cpu = ada.new_issue(), own_cpu_seconds(server)
        model.script(*[Reply(TRIVIAL, until=REPLY_SECONDS)] * STEPS, Say("Done."))
        run = ada.mention(key, agent)
        wait_for("the last step", lambda: len(model.answered) > STEPS, 60)  # without asking the server meanwhile
        ada.succeeds(run)
        assert [use["outcome"] for use in ada.all(f"/v1/runs/{run}/tool-uses")] == ["succeeded"] * STEPS
        gaps += [1000 * (after.arrived - before.ended) for before, after in pairwise(model.requests)]
        cpus.append(1000 * (own_cpu_seconds(server) - cpu) / STEPS)
    gaps = gaps[STEPS:]
    return (
        f"  {kind:<18} median {median(gaps):5.1f} ms   p95 {quantiles(gaps, n=20)[-1]:5.1f} ms   "
        f"the whole run's CPU, by step, {median(cpus[1:]):.0f} ms"
    )


def crowd(ada: Person, model: ScriptedProvider, server: psutil.Process) -> list[str]:
    agent = ada.post("/v1/agents", name="Slow", runtime=ada.all("/v1/providers")[0]["id"], max_concurrent_runs=AT_ONCE)
    keys, release = [ada.new_issue() for _ in range(AT_ONCE)], threading.Event()
    model.script(Forever(Reply(Say("Thinking it over."), until=release)))
    before, began = megabytes(server), time.perf_counter()
    runs = [ada.mention(key, agent) for key in keys]
    wait_for(f"{AT_ONCE} calls at once", lambda: len(model.requests) == AT_ONCE, 120)
    started = time.perf_counter() - began
    time.sleep(SETTLE_SECONDS)
    cpu = own_cpu_seconds(server)
    time.sleep(HELD_SECONDS)
    load, reads = (own_cpu_seconds(server) - cpu) / HELD_SECONDS, []
    for key in keys:
        began = time.perf_counter()
        ada.get(f"/v1/issues/{key}")
        reads.append(1000 * (time.perf_counter() - began))
    in_flight = len(model.requests) - len(model.answered) - len(model.hung_up)
    held = f"{before} to {megabytes(server)}, {server.num_threads()} threads, {load:.0%} of a core"
    release.set()
    began = time.perf_counter()
    for run in runs:
        ada.succeeds(run, 120)
    return [
        f"{in_flight} model calls in flight at once, {started:.1f} s after the first mention; the goal is {AT_ONCE}",
        f"  Meanwhile: {held}; reading an issue takes {median(reads):.0f} ms",
        f"  All had succeeded {time.perf_counter() - began:.1f} s after the model let go",
    ]


def measure(installation: Installation, model: ScriptedProvider) -> list[str]:
    ada = installation.start().person("Ada", "owner")
    lines = start_up(installation)
    server = psutil.Process(installation.server.pid)
    lines.append(f"Added to a model's step, over {(RUNS - 1) * STEPS} steps; the goal is a median of {GOAL_MS} ms")
    lines += [steps(ada, model, server, kind) for kind in DEFAULT_MODELS]
    return lines + crowd(ada, model, server)


def main() -> None:
    with scripted_server() as (installation, model):
        lines = measure(installation, model)
    print("\n".join(lines))


if __name__ == "__main__":
    main()
