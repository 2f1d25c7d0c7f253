"""A batch on a real `crewroom up`: its rate and memory, a crash halfway, and people's mentions meanwhile.

python -m benchmarks.batch [ROWS]
"""

import csv
import io
import json
import re
import signal
import sys
import time
from collections import Counter
from statistics import median
from typing import Any

import psutil

from benchmarks.figures import megabytes, own_cpu_seconds, show
from benchmarks.scripted_server import scripted_server
from tests.support.installation import Installation, Person, wait_for
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Depending, Forever, Say

ROWS, SLOTS, GOAL_SECONDS = 10_000, 5, 1
CONTRACT = {
    "input_form": [{"name": "reference", "required": True}, {"name": "amount", "type": "number"}],
    "output_schema": {"type": "object", "required": ["seen"], "properties": {"seen": {"type": "string"}}},
}


class Witness:
    """The model. It counts, outside Crewroom, how often each row is asked."""

    def __init__(self, model: ScriptedProvider) -> None:
        self.asked, self.mentioned_at, self._model = Counter[str](), dict[str, float](), model
        model.script(Forever(Depending(self._answer)))

    def _answer(self, request: Any) -> Say:
        self._model.requests.clear()
        self._model.answered.clear()
        [*_, name] = re.findall(r"(?:ROW|MENTION)-[0-9]+", request.text)
        if name.startswith("ROW"):
            self.asked[name] += 1
        else:
            self.mentioned_at[name] = request.arrived
        return Say(json.dumps({"seen": name}))


class Measurement:
    def __init__(self, installation: Installation, model: ScriptedProvider, rows: int) -> None:
        self._installation, self._rows = installation, rows
        self._ada: Person = installation.start().person("Ada", "owner")
        self._ada.patch("/v1/budget", monthly_budget_eur=10**5)
        runtime = add_provider(self._ada, model)["id"]
        self._agent = self._ada.post("/v1/agents", name="Clerk", runtime=runtime, max_concurrent_runs=SLOTS, **CONTRACT)
        self._witness, self._waits, self._finished_before = Witness(model), list[float](), set[str]()

    def run(self) -> bool:
        self._mention()  # so that the model's client is loaded
        self._waits.clear()
        self._start()
        show("  Tenth   Rows a second   CPU for a row   Memory   A mention starts in")
        for tenth in range(1, 11):
            self._measure(tenth)
            if tenth == 5:
                self._crash()
        return self._conclude()

    def _start(self) -> None:
        sheet = "\n".join(["Reference;Amount", *(f"ROW-{n};{n},50" for n in range(self._rows))])
        self._began = time.perf_counter()
        file = self._ada.http.post("/v1/files?name=rows.csv", content=sheet).json()["id"]
        self._batch = self._ada.post("/v1/batches", agent=self._agent["id"], file=file)["id"]
        checked = time.perf_counter()
        self._ada.post(f"/v1/batches/{self._batch}/start", cap_eur=self._rows, row_limit_eur=1)
        wait_for("the first row", lambda: self._witness.asked, 120)
        show(
            f"{self._rows:,} rows checked in {checked - self._began:.1f} s; "
            f"the first ran {time.perf_counter() - checked:.1f} s after the start"
        )

    def _measure(self, tenth: int) -> None:
        """Without asking the server, but for the mentions."""
        server, asked = psutil.Process(self._installation.server.pid), self._witness.asked
        began, cpu, before, waits = time.perf_counter(), own_cpu_seconds(server), len(asked), len(self._waits)
        for part in (1, 2, 3, 4):
            wait_for("rows", lambda part=part: len(asked) >= self._rows * (4 * tenth - 4 + part) // 40, 300)
            if part < 4:
                self._mention()
        rows, slowest = max(len(asked) - before, 1), max(self._waits[waits:])
        rate, cost = rows / (time.perf_counter() - began), 1000 * (own_cpu_seconds(server) - cpu) / rows
        show(f"  {tenth:5}   {rate:13.1f}   {cost:10.0f} ms   {megabytes(server):>6}   {slowest:9.2f} s at most")

    def _mention(self) -> None:
        """From sending the comment until the model has its request."""
        key, name = self._ada.new_issue(), f"MENTION-{len(self._witness.mentioned_at)}"
        began = time.perf_counter()
        self._ada.mention(key, self._agent, name)
        self._waits.append(wait_for("the mention's run", lambda: self._witness.mentioned_at.get(name), 60) - began)

    def _crash(self) -> None:
        """A row that was in flight may be asked again, since its answer was never stored."""
        before = list(self._witness.asked)
        rows = f"/v1/batches/{self._batch}/rows?limit=200&state="
        # A row only moves forward through these, so one that is in neither has finished.
        unended = {row["cells"][0] for state in ("queued", "running") for row in self._ada.all(rows + state)}
        self._finished_before = set(before) - unended
        self._installation.stop(self._installation.server, signal.SIGKILL)
        asked, began = len(self._witness.asked), time.perf_counter()
        self._installation.start()
        wait_for("the next row", lambda: len(self._witness.asked) > asked, 120)
        show(f"  Killed after {asked:,} rows. The next ran {time.perf_counter() - began:.1f} s later.")

    def _conclude(self) -> bool:
        own = f"/v1/batches/{self._batch}"
        wait_for("the batch's end", lambda: self._ada.get(own)["state"] == "done", 120)
        show(f"All rows had ended {time.perf_counter() - self._began:.0f} s after the upload")
        server = psutil.Process(self._installation.server.pid)
        for kind in ("xlsx", "csv"):
            began, sheet = time.perf_counter(), self._ada.http.get(f"{own}/results?format={kind}", timeout=300)
            show(f"Results as {kind}: {time.perf_counter() - began:.1f} s, and then {megabytes(server)}")
        results = list(csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig")), delimiter=";"))
        in_order = [row["Reference"] for row in results] == [f"ROW-{n}" for n in range(self._rows)]
        right = sum(row["seen"] == row["Reference"] for row in results)
        cut_off = sum(row["Status"] == "Interrupted" for row in results)
        twice = {name for name, times in self._witness.asked.items() if times > 1}
        repeated = len(twice & self._finished_before)
        show(
            f"{right:,} rows hold their own answer, {'in' if in_order else 'OUT OF'} order; {cut_off} were interrupted"
        )
        show(
            f"Of {len(self._finished_before):,} rows seen finished before the kill, the model was asked again for "
            f"{repeated}; and for {len(twice) - repeated} others, of the {SLOTS - 1} that can be in flight"
        )
        show(
            f"{len(self._waits)} mentions of the same agent: median {median(self._waits):.2f} s, "
            f"slowest {max(self._waits):.2f} s; the goal is {GOAL_SECONDS} s"
        )
        self._time_pages()
        return in_order and right + cut_off == self._rows and not repeated and len(twice) < SLOTS

    def _time_pages(self) -> None:
        agent, times = f"agents/{self._agent['id']}", []
        pages = {
            "batch": f"batches/{self._batch}",
            "agent": agent,
            "Agents": "agents",
            "Runs": "runs",
            "Usage": "usage",
        }
        for name, path in pages.items():
            loads = [self._ada.browser().get(f"/w/acme/{path}").raise_for_status().elapsed for _ in range(5)]
            times.append(f"{name} {1000 * median(load.total_seconds() for load in loads):.0f} ms")
        show(f"Pages afterwards: {', '.join(times)}")


def main() -> None:
    with scripted_server() as (installation, model):
        holds = Measurement(installation, model, int(sys.argv[1]) if sys.argv[1:] else ROWS).run()
    sys.exit(0 if holds else "A row was lost, repeated or misplaced.")


if __name__ == "__main__":
    main()
