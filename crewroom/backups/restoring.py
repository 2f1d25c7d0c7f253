"""Filling an empty database: the backup's own schema first, then its rows, and then the migrations since."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from crewroom import marks
from crewroom.actions.belonging import take_over_places
from crewroom.actions.deployment import accept_secret_key
from crewroom.actions.restores import settle_after_restore
from crewroom.backups import schema
from crewroom.backups.archive import Manifest, Reader
from crewroom.backups.sqlite import quoted
from crewroom.backups.tables import open_tables, ours
from crewroom.backups.upgrading import migrate, require_right_to_make_tables
from workspace import locks
from workspace.errors import Conflict, Problem
from workspace.storage import store


@dataclass(frozen=True)
class Restored:
    rows: int
    files: int
    interrupted_runs: int
    pending_runs: int


def restore_backup(backup: Reader, *, cancel_pending: bool, accept_key: bool) -> Restored:
    """If it fails, the store and PostgreSQL are empty again. The data folder is the caller's to clear."""
    if unknown := schema.unknown_among(backup.manifest.migrations):
        raise Conflict(
            f"This backup is from a newer release of Crewroom, {backup.manifest.release}: it has the migration "
            f"{'.'.join(max(unknown))[:100]!r}. Install that release or a later one, then restore it."
        )
    with locks.alone(locks.SCHEMA):
        _require_empty()
        require_right_to_make_tables()
        with _all_or_nothing(backup):
            _make_schema_of(backup.manifest)
            rows, files = fill_tables(backup), 0
            for key, content in backup.files():
                store().put(key, content)
                files += 1
            migrate()
            runs = settle_after_restore(made_at=backup.manifest.made_at, cancel_pending=cancel_pending)
            if accept_key:
                accept_secret_key()
            take_over_places()
            return Restored(rows, files, *runs)


def _require_empty() -> None:
    if connection.introspection.table_names():
        raise Conflict("The database at DATABASE_URL is not empty. Restore into a new one, before any server uses it.")
    if store().is_remote:
        store().check()
        # Or two installations would share files, and each delete the other's.
        if next(store().keys(), None):
            raise Conflict(f"{store().place} is not empty. Give CREWROOM_S3_URL a new bucket, or a new /prefix.")


@contextmanager
def _all_or_nothing(backup: Reader) -> Iterator[None]:
    _execute(f"CREATE TABLE {schema.RESTORING} (id integer)")
    try:
        yield
        _execute(f"DROP TABLE {schema.RESTORING}")
    except BaseException:
        connection.close()
        if connection.vendor == "postgresql":
            with suppress(DatabaseError):  # then the table stays, and no server will start on it
                _execute(f"DROP TABLE {quoted(*connection.introspection.table_names())} CASCADE")
        with suppress(Problem):
            if store().is_remote and next(store().keys(), None):
                for key in (marks.KEY, *(key for key, _ in backup.files())):
                    store().delete(key)
        raise


def _make_schema_of(manifest: Manifest) -> None:
    executor, had = MigrationExecutor(connection), set(manifest.migrations)
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], plan=[step for step in whole if (step[0].app_label, step[0].name) in had])


def fill_tables(backup: Reader) -> int:
    manifest, count, at = backup.manifest, 0, ""
    try:
        with open_tables() as tables:
            there, wanted = ours(tables.columns(), manifest.migrations), manifest.columns
            for table in sorted(there.keys() | wanted.keys()):
                if sorted(there.get(table, ())) != sorted(wanted.get(table, [""])):
                    raise backup.damaged(f"its table {table[:100]!r} is not as its migrations make it")
            with tables.filling(list(there), manifest.last_ids):
                for table, rows in backup.pieces():
                    at = f" of {table}"
                    tables.insert(table, wanted[table], rows)
                    count += len(rows)
                at = ""
    except (DatabaseError, OverflowError, UnicodeError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")  # its other lines quote the row
        raise Problem(f"Nothing was restored: the database didn't take the rows{at}: {cause}.") from None
    return count


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
