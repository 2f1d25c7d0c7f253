import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from crewroom.backups.archive import Row
from crewroom.backups.sqlite import quoted
from workspace.errors import Problem
from workspace.locks import own_connection

# By type: what gives the value that Django would have put in SQLite, and its type. COPY reads each of them back.
_AS_IN_SQLITE = {
    "uuid": ("replace({}::text, '-', '')", "text"),
    "timestamptz": ("replace(to_char({}, 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')", "text"),
    "date": ("to_char({}, 'YYYY-MM-DD')", "text"),
    "bool": ("{}::int::int8", "int8"),
    "float8": ("{}", "float8"),
    "bytea": ("{}", "bytea"),
    **dict.fromkeys(("int2", "int4", "int8"), ("{}::int8", "int8")),
    **dict.fromkeys(("text", "varchar", "jsonb", "numeric"), ("{}::text", "text")),
    "inet": ("host({})", "text"),
}
_COLUMNS = """
    SELECT relname, attname, typname FROM pg_class
    JOIN pg_attribute ON attrelid = pg_class.oid JOIN pg_type ON pg_type.oid = atttypid
    WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))
        AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY relname, attnum
"""
_SEQUENCES = """
    SELECT relname, attname, pg_get_serial_sequence(quote_ident(relname), attname)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema())) AND attidentity != ''
        AND has_table_privilege(pg_class.oid, 'SELECT')
"""
# For each foreign key, and each index that is no constraint's: what takes it off, and what puts it back.
_PUT_OFF = """
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = ANY(%(tables)s::regclass[]) AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
    UNION ALL
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%(tables)s::regclass[])
"""


class PostgreSQL:
    def __init__(self) -> None:
        self._db = own_connection()
        self._db.execute("SET TIME ZONE 'UTC'; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        self._types: dict[str, dict[str, str]] = {}

    def close(self) -> None:
        self._db.close()

    def freeze(self) -> None:
        self._db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        self._db.execute("SELECT 1")

    def columns(self) -> dict[str, list[str]]:
        for table, column, kind in self._db.execute(_COLUMNS):
            self._types.setdefault(table, {})[column] = kind
        return {table: list(columns) for table, columns in self._types.items()}

    def rows(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        kinds = [self._types[table][column] for column in columns]
        if unknown := set(kinds) - _AS_IN_SQLITE.keys():
            raise Problem(f"{table} has a column of the type {min(unknown)}, which a backup can't hold.")
        read = (_AS_IN_SQLITE[kind][0].format(quoted(column)) for column, kind in zip(columns, kinds, strict=True))
        in_json = [place for place, kind in enumerate(kinds) if kind == "jsonb"]
        query = f"COPY (SELECT {', '.join(read)} FROM {quoted(table)}) TO STDOUT (FORMAT BINARY)"
        with self._db.cursor().copy(query) as copy:
            copy.set_types([_AS_IN_SQLITE[kind][1] for kind in kinds])
            for row in map(list, copy.rows()):
                for place in in_json:  # SQLite compares JSON as text
                    row[place] = row[place] and json.dumps(json.loads(row[place]))
                yield row

    def last_ids(self) -> dict[str, int]:
        return {
            table: self._db.execute(f"SELECT last_value - (NOT is_called)::int FROM {sequence}").fetchone()[0]
            for table, _, sequence in self._db.execute(_SEQUENCES).fetchall()
        }

    @contextmanager
    def filling(self, tables: Sequence[str], last_ids: dict[str, int]) -> Iterator[None]:
        with self._db.transaction():
            put_off = self._db.execute(_PUT_OFF, {"tables": list(map(quoted, tables))}).fetchall()
            self._db.execute("; ".join([*(off for off, _ in put_off), f"TRUNCATE {quoted(*tables)}"]))
            yield
            self._db.execute("; ".join(back for _, back in put_off))
            for table, column, sequence in self._db.execute(_SEQUENCES).fetchall():
                following = f"greatest(max({quoted(column)}), %s) + 1"
                self._db.execute(
                    f"SELECT setval(%s, {following}, false) FROM {quoted(table)}", [sequence, last_ids.get(table, 0)]
                )
        self._db.execute(f"ANALYZE {quoted(*tables)}")

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        with self._db.cursor().copy(f"COPY {quoted(table)} ({quoted(*columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
