"""From sending a comment that mentions an agent to its command tool running, beside the floor in the same run.

Both start the same script, which prints the clock. The two take turns, so that a noisy machine slows both.
"""

import subprocess
import sys
import time
from collections.abc import Callable

import httpx2

from tests.support.installation import Installation, Person, free_port

WARM_UP = 10
SETTLE_SECONDS = 0.1  # the server is left alone while a run is timed, and idle before the next


def timed(send: Callable[[], Callable[[], str]]) -> float:
    """Milliseconds until the script read the clock. `send` returns a way to fetch what it printed."""
    sent = time.time_ns()
    printed = send()
    time.sleep(SETTLE_SECONDS)
    return (int(printed()) - sent) / 1e6


def measure(installation: Installation, ada: Person, count: int) -> tuple[list[float], list[float]]:
    """Crewroom's times and the floor's. A daemon must offer the command tool `clock`."""
    agent = ada.post("/v1/agents", name="Clock", runtime=ada.runtimes("clock")["clock"]["id"])
    keys = [ada.new_issue() for _ in range(WARM_UP + count)]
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
            rounds = [(timed(mention), timed(post_to_floor)) for _ in range(WARM_UP + count)][WARM_UP:]
        finally:
            floor.terminate()
    return [ours for ours, _ in rounds], [least for _, least in rounds]
