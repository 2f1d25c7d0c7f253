"""Inserting rows by the thousand. `bulk_create` spends several times longer in Python than the database does."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC
from itertools import batched, chain
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Field, Model

_SQLITE_PARAMETERS = 999
_RUNS_ASSUMED = 100_000
_RUNS_SHARING = {"status": 100, "issue_id": 5, "chat_id": 20, "workspace_id": _RUNS_ASSUMED}
_RUNS_SHARING |= dict.fromkeys(("agent_id", "person_id", "version_id", "runtime_id"), 20_000)
# Of what is still open, by table. Without these, SQLite would rather begin from the runs that have ended.
_SMALL_INDEXES = {"runs_turn": "open_turns", "runs_build": "open_builds", "runs_benchrun": "bench_runs_to_settle"}
_GROWING = [f"workspace_{name}" for name in ("issue", "issue_labels", "comment", "importedlink", "searchentry")]

# What to set, and what to set back. `checkpoint` does what SQLite's last one turns off.
_SQLITE_TUNING = (
    [f"PRAGMA {it}" for it in ("synchronous=NORMAL", "cache_size=-16000", "temp_store=MEMORY", "wal_autocheckpoint=0")],
    ["PRAGMA synchronous=FULL", "PRAGMA wal_autocheckpoint=1000"],
)
_POSTGRESQL_TUNING = (["SET synchronous_commit = off"], ["RESET synchronous_commit"])

# As Django stores each type there.
_FOR_SQLITE: dict[str, Callable[[Any], str]] = {
    "UUIDField": lambda value: value.hex,
    "DateTimeField": lambda value: str(value.astimezone(UTC)).removesuffix("+00:00"),
    "DateField": str,
    "JSONField": json.dumps,
}
_FOR_POSTGRESQL: dict[str, Callable[[Any], str]] = {"JSONField": json.dumps}


def insert_rows(model: type[Model], rows: Sequence[dict[str, Any]]) -> None:
    """Every row has the same keys, which are column names. A column that they lack is null: no default is applied."""
    if not rows:
        return
    is_sqlite = connection.vendor == "sqlite"
    types = {field.column: _type_of(field) for field in model._meta.concrete_fields}
    columns = []
    for name in rows[0]:
        adapt = (_FOR_SQLITE if is_sqlite else _FOR_POSTGRESQL).get(types[name])
        values = [row[name] for row in rows]
        columns.append([value if value is None else adapt(value) for value in values] if adapt else values)
    into = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, rows[0]))})"
    with connection.cursor() as cursor:
        if is_sqlite:
            # Many rows to a statement: FTS5 writes a new segment for each one.
            marks = f"({','.join(['%s'] * len(columns))})"
            for part in batched(zip(*columns, strict=True), _SQLITE_PARAMETERS // len(columns)):
                cursor.execute(f"INSERT INTO {into} VALUES {','.join([marks] * len(part))}", list(chain(*part)))
        else:
            with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in zip(*columns, strict=True):
                    copy.write_row(row)


@contextmanager
def tuned_for_bulk() -> Iterator[None]:
    """A power cut may undo the last batches, which are then redone. The first commit after this saves them all."""
    is_sqlite = connection.vendor == "sqlite"
    before, after = _SQLITE_TUNING if is_sqlite else _POSTGRESQL_TUNING
    _outside_a_transaction(*before)
    try:
        yield
    finally:
        with suppress(DatabaseError):
            _outside_a_transaction(*after)


def checkpoint() -> None:
    """Between transactions, where it holds up no writer."""
    if connection.vendor == "sqlite":
        _outside_a_transaction("PRAGMA wal_checkpoint(PASSIVE)")


def _outside_a_transaction(*statements: str) -> None:
    if not connection.in_atomic_block:
        with connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)


def refresh_statistics(*, roughly: bool = False) -> None:
    """After many new rows, so that the planner knows of them. PostgreSQL then also drops its plans for foreign keys."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA analysis_limit=1000")
            cursor.execute("ANALYZE")
            _assume_many_runs(cursor)
            return
        if not (roughly or connection.in_atomic_block):
            cursor.execute(f"VACUUM (ANALYZE) {', '.join(_GROWING)}")  # or no count could read an index alone
            return
        with transaction.atomic():
            cursor.execute("SET LOCAL default_statistics_target = 3")
            cursor.execute(f"ANALYZE {', '.join(_GROWING)}")


def _assume_many_runs(cursor: CursorWrapper) -> None:
    """SQLite's counts of runs mislead: a batch outgrows them in minutes, and the states asked for are the rare ones."""
    cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl GLOB 'runs_*'")
    cursor.execute(
        "SELECT list.name, info.name FROM pragma_index_list('runs_run') list, pragma_index_info(list.name) info"
        " ORDER BY list.name, info.seqno"
    )
    sizes: dict[str, list[int]] = {}  # for an index: all rows, then those that share its first column, its first two…
    for index, column in cursor.fetchall():
        narrowing = sizes.setdefault(index, [_RUNS_ASSUMED])
        narrowing.append(min(narrowing[-1], _RUNS_SHARING.get(column, 1)))
    rows = [(index, " ".join(map(str, narrowing))) for index, narrowing in sizes.items()]
    cursor.executemany("INSERT INTO sqlite_stat1 VALUES ('runs_run', %s, %s)", rows)
    cursor.executemany("INSERT INTO sqlite_stat1 VALUES (%s, %s, '10 1')", list(_SMALL_INDEXES.items()))
    cursor.execute("ANALYZE sqlite_master")  # reads them again


def _type_of(field: "Field[Any, Any]") -> str:
    target = getattr(field, "target_field", None)
    return _type_of(target) if target else field.get_internal_type()
