"""Whether the queue costs the same with a million finished runs stored: the gate, a claim, and what the clock does.

It calls the actions in this process, on SQLite or else on the PostgreSQL of DATABASE_URL. With --plans it also prints
the plan of every query that took long.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import django

from benchmarks.figures import IS_SHORT, show, show_figure, show_heading
from tests.support.installation import Installation
from tests.support.migrated import copy_migrated_database

_folder = TemporaryDirectory()
os.environ.update(Installation(_folder.name).env | {"PATH": os.environ["PATH"]})
os.environ.update(
    CREWROOM_DATA_DIR=_folder.name, CREWROOM_ALLOWED_HOSTS="testserver", DJANGO_SETTINGS_MODULE="crewroom.settings"
)
django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import connection, transaction  # noqa: E402

from crewroom import protocol  # noqa: E402
from crewroom.actions.connections import take_claim, take_heartbeat  # noqa: E402
from crewroom.actions.upkeep import sweep  # noqa: E402
from runs.budgets import budget_refusal, budgets_of  # noqa: E402
from runs.models import Run  # noqa: E402
from tests.support.cast import Computer, add, make_agent, mention, open_issue  # noqa: E402
from tests.support.pages import Pages  # noqa: E402
from workspace.bulk import refresh_statistics  # noqa: E402

FEW, MANY, ROUNDS = (1000, 50_000, 15) if IS_SHORT else (1000, 1_000_000, 60)
SAME = 1.25
SLOW_MS = 5


class Stage:
    def __init__(self) -> None:
        self.ada = add("Ada", "owner")
        self.computer = Computer(self.ada)
        self.agent = make_agent(self.ada, "Reviewer", runtime=self.computer.runtime.pk)
        self.pages, self.slow = Pages(self.ada), dict[str, tuple[float, Any]]()

    def rounds(self) -> dict[str, float]:
        """Medians, in ms."""
        times = defaultdict(list)
        for _ in range(ROUNDS):
            for name, spent in self._round().items():
                times[name].append(spent)
        return {name: median(spent) for name, spent in times.items()}

    def _round(self) -> dict[str, float]:
        times, daemon, issue = {}, self.computer.daemon, open_issue(self.ada).issue

        def timed[R](name: str, act: Callable[[], R]) -> R:
            began = time.perf_counter()
            with connection.execute_wrapper(self._note_if_slow):
                result = act()
            times[name] = 1000 * (time.perf_counter() - began)
            return result

        run = timed("A mention, through the gate", lambda: mention(self.ada, issue, self.agent))
        timed("The sweeper", sweep)
        assign = timed("A claim", lambda: take_claim(daemon, protocol.Claim(free_slots=1)))[0]
        [work] = assign.assignments
        timed("A heartbeat", lambda: take_heartbeat(daemon, protocol.Heartbeat(leases=[work.lease])))
        workspace = self.ada.member.workspace
        timed("Budgets", lambda: (budget_refusal(self.agent), budgets_of(self.agent, workspace, beside=run)))
        timed("A run's end", lambda: self.computer.finish(work))
        timed("The list of runs", lambda: self.pages.text("/runs"))
        timed("The list of agents", lambda: self.pages.text("/agents"))
        timed("A fixed sum, for the machine's speed", lambda: sum(range(200_000)))
        return times

    def _note_if_slow(self, execute: Callable[..., Any], sql: str, parameters: Any, *rest: Any) -> Any:
        began = time.perf_counter()
        result = execute(sql, parameters, *rest)
        spent = 1000 * (time.perf_counter() - began)
        if sql.startswith(("SELECT", "EXECUTE")):
            self.slow[sql] = (min(spent, self.slow.get(sql, (spent,))[0]), parameters)
        return result

    def show_plans(self) -> None:
        for sql, (fastest, parameters) in self.slow.items():
            if fastest > SLOW_MS:
                with connection.cursor() as cursor:
                    cursor.execute(f"{connection.ops.explain_query_prefix()} {sql}", parameters)
                    plan = "".join(f"\n      {row[-1][:170]}" for row in cursor.fetchall()[:30])
                show(f"    {fastest:.0f} ms at best: …{sql[-300:]}{plan}")


def fill(count: int) -> None:
    """Copies of a finished run, of the same agent, runtime and person, spread over 200 issues and a year."""
    first = Run.objects.filter(status="succeeded").earliest("created_at")
    is_sqlite = connection.vendor == "sqlite"
    ago = f"datetime('now', -(31536000 - n * 31536000 / {count}) || ' seconds', '-1 day')"
    ago = ago if is_sqlite else f"now() - interval '1 year' * (1 - n::float / {count}) - interval '1 day'"
    own = {
        "id": "lower(hex(randomblob(16)))" if is_sqlite else "gen_random_uuid()",
        "issue_id": "issue_id + n * 200 / " + str(count + 1),
        "status": "CASE WHEN n % 50 = 0 THEN 'failed' WHEN n % 50 = 1 THEN 'cancelled' ELSE 'succeeded' END",
        "answer_id": "NULL",
        "prompt": "''",
        "cost_usd": "0.01",
        "billed_usd": "0.01",
    } | dict.fromkeys(("created_at", "claimed_at", "started_at", "finished_at"), ago)
    columns = [field.column for field in Run._meta.concrete_fields]
    values = [own.get(column, f'"{column}"') for column in columns]
    with transaction.atomic(), connection.cursor() as cursor:
        if is_sqlite:
            cursor.execute("PRAGMA cache_size=-1000000")
        cursor.execute(
            f"WITH RECURSIVE numbers(n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM numbers"
            f" WHERE n < {count}) INSERT INTO runs_run ({', '.join(map(connection.ops.quote_name, columns))})"
            f" SELECT {', '.join(values)} FROM numbers, runs_run WHERE id = '{first.pk.hex}'"
        )
    with connection.cursor() as cursor:  # what each database would long since have done by itself
        for statement in ["PRAGMA cache_size=-2000"] if is_sqlite else ["ANALYZE runs_run", "CHECKPOINT"]:
            cursor.execute(statement)
    refresh_statistics(roughly=True)


def main() -> None:
    show_heading(f"The queue on {connection.display_name}, with {MANY:,} finished runs against {FEW:,}")
    if connection.vendor == "sqlite":
        copy_migrated_database(Path(connection.settings_dict["NAME"]))
    else:
        call_command("migrate", verbosity=0)
    stage = Stage()
    stage._round()
    for _ in range(200):
        open_issue(stage.ada)
    fill(FEW)
    few = stage.rounds()
    fill(MANY - FEW)
    stage.slow.clear()
    many = stage.rounds()
    *names, speed = many
    drift = many[speed] / few[speed]
    for name in names:
        more = f"{few[name]:.1f} ms, then {many[name]:.1f}"
        show_figure(name, many[name] / few[name] / drift, "×", SAME, more=more)
    show(f"  The ratios are divided by {drift:.2f}: that of a fixed sum, timed in the same rounds")
    if "--plans" in sys.argv:
        stage.show_plans()


if __name__ == "__main__":
    main()
