import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain

from django.db import connection

from crewroom.backups.archive import Row

_PARAMETERS = 30_000


def quoted(*names: str) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)


class SQLite:
    def __init__(self) -> None:
        self._db = sqlite3.connect(connection.settings_dict["NAME"], timeout=20, isolation_level=None)

    def close(self) -> None:
        self._db.close()

    def freeze(self) -> None:
        self._db.execute("BEGIN")
        self._db.execute("SELECT count(*) FROM sqlite_schema").fetchall()

    def columns(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for table, column in self._db.execute(
            "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_xinfo(t.name) c"
            " WHERE t.schema = 'main' AND t.type = 'table' AND NOT c.hidden ORDER BY t.name, c.cid"
        ):
            found.setdefault(table, []).append(column)
        return found

    def rows(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        return self._db.execute(f"SELECT {quoted(*columns)} FROM {quoted(table)} NOT INDEXED")

    def last_ids(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT name, seq FROM sqlite_sequence"))

    @contextmanager
    def filling(self, tables: Sequence[str], last_ids: dict[str, int]) -> Iterator[None]:
        self._db.executescript("PRAGMA foreign_keys=OFF; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-32000")
        indexes = self._db.execute(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql NOT NULL"
        ).fetchall()
        self._db.execute("BEGIN")
        for name, _ in indexes:
            self._db.execute(f"DROP INDEX {quoted(name)}")
        for table in tables:
            self._db.execute(f"DELETE FROM {quoted(table)}")
            if table in last_ids:
                self._db.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
                self._db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, last_ids[table]])
        yield
        for _, statement in indexes:
            self._db.execute(statement)
        if broken := self._db.execute("PRAGMA foreign_key_check").fetchone():
            raise sqlite3.IntegrityError(f"a row of {broken[0]} refers to one that {broken[2]} lacks")
        self._db.execute("COMMIT")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        # Many rows to a statement: FTS5 writes a new segment for each one.
        into, marks = f"INSERT INTO {quoted(table)} ({quoted(*columns)})", f"({','.join('?' * len(columns))})"
        for some in batched(rows, min(200, _PARAMETERS // len(columns))):
            self._db.execute(f"{into} VALUES {','.join([marks] * len(some))}", list(chain(*some)))
