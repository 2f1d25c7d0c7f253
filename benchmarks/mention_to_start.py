"""From sending a comment that mentions an agent to its command tool running, beside the floor in the same run.

Both start the same script, which prints the clock. The two take turns, so that a noisy machine slows both.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx2

from tests.support.installation import Installation, free_port

WARM_UP, ROUNDS = 10, 200
GOAL = 25
SETTLE_SECONDS = 0.15  # the server is left alone while a run is timed, and idle before the next


def timed(send: Callable[[], Callable[[], str]]) -> float:
    """Milliseconds until the script read the clock. `send` returns a way to fetch what it printed."""
    sent = time.time_ns()
    printed = send()
    time.sleep(SETTLE_SECONDS)
    return (int(printed()) - sent) / 1e6


def measure(installation: Installation) -> dict[str, list[float]]:
    ada = installation.start().person("Ada", "owner")
    installation.start_daemon(ada, "--no-detect", *installation.command_tools(clock="date +%s%N"))
    agent = ada.post("/v1/agents", name="Clock", runtime=ada.runtimes("clock")["clock"]["id"])
    keys = [ada.new_issue() for _ in range(WARM_UP + ROUNDS)]
    port, folder = free_port(), installation.folder
    command = [sys.executable, "-m", "benchmarks.floor", str(port), folder / "floor.sqlite3", folder / "clock.sh"]

    def mention() -> Callable[[], str]:
        run = ada.mention(keys.pop(), agent)
        return lambda: ada.succeeds(run)["output"]

    def post_to_floor() -> Callable[[], str]:
        reply = bare.post("/", json={"body": "@clock please look"})
        return lambda: reply.text

    bare = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as floor:
        try:
            assert floor.stdout and floor.stdout.readline()
            rounds = [(timed(mention), timed(post_to_floor)) for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
        finally:
            floor.terminate()
    return {"Crewroom": [ours for ours, _ in rounds], "Floor": [least for _, least in rounds]}


def main() -> None:
    with TemporaryDirectory() as folder, redirect_stdout(None), Installation(folder) as installation:
        times = measure(installation)
    print(f"Mention to process start, {ROUNDS} rounds")
    for name, samples in times.items():
        print(f"  {name:<10}median {median(samples):6.1f} ms   p95 {quantiles(samples, n=20)[-1]:6.1f} ms")
    ratio = median(times["Crewroom"]) / median(times["Floor"])
    print(f"  {ratio:.1f} × the floor; the goal is {GOAL} × or less")


if __name__ == "__main__":
    main()
