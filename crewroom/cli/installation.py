"""Opening an installation: its data folder, Django, and an up-to-date database."""

import fcntl
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from crewroom import data_folder, marks
from crewroom.cli.variables import check_database_url, check_encryption_keys, check_mail_url, check_proxies
from crewroom.sign_on_settings import faults_in_sign_on
from workspace.errors import Conflict, NotFound, Problem

DataDir = Annotated[
    Path | None,
    typer.Option(envvar="CREWROOM_DATA_DIR", help="Where the data and keys are kept.", show_default="your data folder"),
]
ADDRESS_FILE = "address"  # the last `crewroom up` wrote it, for the links that admin commands print


def open_folder(chosen: Path | None) -> Path:
    folder = data_folder.locate(chosen)
    try:
        return data_folder.prepare(folder)
    except OSError as error:
        raise Problem(f"Can't use {folder} as the data folder: {error.strerror}.") from None


@contextmanager
def sole_server(folder: Path) -> Iterator[None]:
    with (folder / "server.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(f"Crewroom is already running on {folder}. Stop it, or choose another --data-dir.") from None
        yield


def check_store() -> None:
    from django.conf import settings

    from workspace.storage import store
    from workspace.storage.folder import Folder

    if not store().is_remote:
        return
    if next((local := Folder(settings.DATA_DIR / "files")).keys(), None):
        raise Conflict(
            f"CREWROOM_S3_URL is set, but there are files in {local.place}, which no one could then open. Unset it, "
            "run `crewroom admin backup`, and restore that with it set."
        )
    store().check()


def check_kind_of_database(folder: Path) -> None:
    """Before anything is made there."""
    mark, has_sqlite = marks.in_folder(folder), (folder / data_folder.DATABASE).exists()
    if mark and mark.database != marks.SQLITE:
        if not os.environ.get("DATABASE_URL"):
            raise Conflict(f"{folder} belongs to an installation on {mark.database}. Set DATABASE_URL to that.")
    elif os.environ.get("DATABASE_URL"):
        if has_sqlite:
            raise Conflict(
                f"{folder} has a SQLite database of its own, but DATABASE_URL names another. "
                "Unset DATABASE_URL, or name the data folder that goes with it."
            )
    elif mark and not has_sqlite:
        raise Conflict(f"{folder} has lost its database, {data_folder.DATABASE}. Put it back, or restore a backup.")


def require_installation(folder: Path) -> None:
    check_kind_of_database(folder)
    if not os.environ.get("DATABASE_URL") and not (folder / data_folder.DATABASE).exists():
        raise NotFound(
            f"There is no Crewroom in {folder}. Name its folder with --data-dir, or set DATABASE_URL if it is on "
            "PostgreSQL."
        )


def open_existing(data_dir: Path | None) -> None:
    require_installation(data_folder.locate(data_dir))
    open_installation(data_dir)


def open_installation(data_dir: Path | None) -> None:
    folder = open_folder(data_dir)
    if (address := folder / ADDRESS_FILE).exists():
        os.environ.setdefault("CREWROOM_PUBLIC_URL", address.read_text())
    load(folder)


def load(folder: Path) -> None:
    with opening_database():
        set_up(folder)
        reach_database()

        from crewroom.actions.belonging import leave_marks, require_own_places

        require_own_places()
        if not (os.environ.get("DATABASE_URL") and _is_in_production()):
            migrate_alone()
            leave_marks()


def _is_in_production() -> bool:
    """Other processes share such a database, so it takes their keys, and only `crewroom migrate` changes its shape."""
    from crewroom.actions.deployment import faults_in_keys, faults_in_shape, is_set_up

    if not is_set_up():
        return False
    if faults := faults_in_keys() + faults_in_shape():
        raise Problem("\n".join(faults))
    return True


def set_up(folder: Path) -> None:
    import django

    check_database_url()
    check_kind_of_database(folder)
    check_encryption_keys()
    check_mail_url()
    check_proxies()
    if faults := faults_in_sign_on(os.environ):
        raise Problem("\n".join(faults.values()))
    os.environ.update(DJANGO_SETTINGS_MODULE="crewroom.settings", CREWROOM_DATA_DIR=str(folder))
    gc.set_threshold(20_000)  # loading makes many objects, and little garbage
    _load_rest_framework_lightly()
    django.setup()


def migrate_alone() -> None:
    """Others that would migrate wait their turn: on PostgreSQL, from any computer."""
    from crewroom.backups.schema import is_current

    if not is_current():
        from crewroom.backups.upgrading import upgrade

        upgrade(say=lambda text: typer.echo(text, err=True))


def reach_database() -> None:
    """The pool would retry for half a minute and then hide the cause."""
    from django.db import connection

    from workspace.locks import own_connection

    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            own_connection().close()


@contextmanager
def opening_database() -> Iterator[None]:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    try:
        yield
    except (ImproperlyConfigured, DatabaseError) as error:
        raise Problem(f"Can't open the database: {' '.join(str(error).split())}") from None


def _load_rest_framework_lightly() -> None:
    """It loads whichever of these are installed, 13 MB, for fields and a test client that the server doesn't use."""
    unused = [name for name in ("django.contrib.postgres", "requests") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]  # None makes an import fail
    try:
        import_module("rest_framework.compat")
    finally:
        for name in unused:
            del sys.modules[name]
