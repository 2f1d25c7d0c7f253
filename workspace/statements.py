"""A query that PostgreSQL keeps for each connection. Planning one with many joins takes far longer than running it."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection

_kept: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class Statement:
    def __init__(self, sql: str, parameters: Sequence[object], places: Sequence[int | None]) -> None:
        """A parameter with no place is a constant. It is written in, or no partial index could be used."""
        self._used = sorted({place for place in places if place is not None})
        marked = [own if at is None else f"place {at}" for own, at in zip(parameters, places, strict=True)]
        wide = {at for own, at in zip(parameters, places, strict=True) if isinstance(own, int)}

        def numbered(mark: re.Match[str]) -> str:
            return f"${self._used.index(int(mark[1])) + 1}{'::bigint' * (int(mark[1]) in wide)}"

        ops: Any = connection.ops
        self._text = re.sub(r"'place (\d+)'", numbered, ops.compose_sql(sql, marked))
        self._name = f"kept_{sha256(self._text.encode()).hexdigest()[:24]}"
        self._call = f"EXECUTE {self._name}" + f"({', '.join(['%s'] * len(self._used))})" * bool(self._used)

    def call(self, given: Sequence[object]) -> tuple[str, list[Any]]:
        connection.close_if_health_check_failed()
        connection.ensure_connection()
        names = _kept.setdefault(connection.connection, set())
        if self._name not in names:
            with connection.wrap_database_errors:
                connection.connection.execute(f"PREPARE {self._name} AS {self._text}")  # no rollback undoes it
            names.add(self._name)
        return self._call, [given[place] for place in self._used]
