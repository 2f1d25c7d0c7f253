"""Migrating a database, with a way back."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from crewroom.backups import schema
from crewroom.backups.making import make_backup
from workspace import locks
from workspace.errors import Problem
from workspace.storage import scratch, store
from workspace.storage.folder import Folder
from workspace.storage.interface import StoreDown
from workspace.text import counted

KEPT = 3
PREFIX = "backups/before-upgrade-"


def upgrade(say: Callable[[str], None]) -> None:
    with locks.alone(locks.SCHEMA):
        schema.require_usable()
        executor, way_back = MigrationExecutor(connection), ""
        is_due = executor.migration_plan(executor.loader.graph.leaf_nodes())
        if is_due and settings.BACKUP_BEFORE_UPGRADE and _has_accounts():
            say("This release changes the database. Backing it up first…")
            place = _back_up(say)
            way_back = (
                f"To go back, install the former release, {'download the backup, ' * store().is_remote}and run "
                f"`crewroom admin restore --data-dir NEW_FOLDER {'FILE' if store().is_remote else place}`"
                f"{' with an empty database' * (connection.vendor != 'sqlite')}"
                f"{' and a new prefix in CREWROOM_S3_URL' * store().is_remote}."
            )
            say(f"The backup is {place}. {way_back}")
        try:
            migrate()
        except DatabaseError as error:
            raise Problem(
                f"The upgrade failed: {' '.join(str(error).split()).rstrip('.')}. {way_back}".strip()
            ) from None


def migrate() -> None:
    require_right_to_make_tables()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def require_right_to_make_tables() -> None:
    """Since PostgreSQL 15, only a database's owner has it."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT has_schema_privilege(current_schema(), 'CREATE'), quote_ident(current_user),"
            " quote_ident(current_database())"
        )
        may, user, database = cursor.fetchone()
    if not may:
        raise Problem(
            f"The user {user} may not make tables in the database {database}. It should own it: "
            f"as PostgreSQL's administrator, run `ALTER DATABASE {database} OWNER TO {user};`"
        )


def _has_accounts() -> bool:
    """Without one there is nothing to lose, as after a first start that was cut off."""
    if "workspace_user" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM workspace_user LIMIT 1")
        return cursor.fetchone() is not None


def _back_up(say: Callable[[str], None]) -> str:
    """Keys that the operator keeps off the disk stay off it."""
    ending = f"-{hashlib.sha256(repr(sorted(schema.applied())).encode()).hexdigest()[:8]}.backup"
    key = f"{PREFIX}{timezone.now():%Y%m%d-%H%M%S}{ending}"
    shelf = store() if store().is_remote else Folder(settings.DATA_DIR)
    try:
        for cut_off in settings.DATA_DIR.glob("backups/.unfinished-*"):
            cut_off.unlink()
        with scratch() as draft:
            path = draft if shelf.is_remote else settings.DATA_DIR / key
            path.parent.mkdir(exist_ok=True)
            made = make_backup(path, allow_gaps=True, with_keys_from_environment=False)
            if shelf.is_remote:
                with path.open("rb") as file:
                    shelf.put(key, file)
    except (Problem, OSError, DatabaseError) as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        raise Problem(
            f"The backup before the upgrade failed, so nothing was changed: {cause}. Mend that and start again, or go "
            "on with the former release. With a backup of your own, set CREWROOM_BACKUP_BEFORE_UPGRADE=off."
        ) from None
    if made.missing_files:
        say(f"It lacks {counted(len(made.missing_files), 'file')} that {store().place} doesn't have.")
    with suppress(StoreDown):
        others = sorted(other for other in shelf.keys("backups") if other.startswith(PREFIX) and other != key)
        # One for each state of the schema, so that an upgrade which fails at every start pushes out no other.
        kept = [other for other in others if not other.endswith(ending)][1 - KEPT :]
        for other in set(others).difference(kept):
            shelf.delete(other)
    return f"{shelf.place}/{key}"
