"""Inserting rows by the thousand. `bulk_create` spends several times longer in Python than the database does."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC
from itertools import batched, chain
from typing import Any

from django.db import connection, transaction
from django.db.models import Field, Model

_SQLITE_PARAMETERS = 999
_GROWING = [f"workspace_{name}" for name in ("issue", "issue_labels", "comment", "importedlink", "searchentry")]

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


def tune_for_bulk() -> None:
    """For this connection alone, which ends with its task."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=NORMAL")  # a power cut may undo the last batches, which are then redone
            cursor.execute("PRAGMA cache_size=-16000")  # KiB
            cursor.execute("PRAGMA temp_store=MEMORY")  # each statement's undo log
            cursor.execute("PRAGMA wal_autocheckpoint=0")  # see `checkpoint`


def checkpoint() -> None:
    """Between transactions, where it holds up no writer."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")


def refresh_statistics(*, roughly: bool = False) -> None:
    """After many new rows, so that the planner knows of them. PostgreSQL then also drops its plans for foreign keys."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA analysis_limit=1000")
            cursor.execute("ANALYZE")
            return
        with transaction.atomic():
            if roughly:
                cursor.execute("SET LOCAL default_statistics_target = 3")
            cursor.execute(f"ANALYZE {', '.join(_GROWING)}")


def _type_of(field: "Field[Any, Any]") -> str:
    target = getattr(field, "target_field", None)
    return _type_of(target) if target else field.get_internal_type()
