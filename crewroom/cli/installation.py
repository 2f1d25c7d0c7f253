"""Opening an installation: its data folder, Django, and an up-to-date database."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from crewroom import data_folder
from workspace.errors import Conflict, Problem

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


def load(folder: Path) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    os.environ.update(DJANGO_SETTINGS_MODULE="crewroom.settings", CREWROOM_DATA_DIR=str(folder))
    try:
        django.setup()
        with (folder / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _migrate()
    except (ImproperlyConfigured, DatabaseError) as error:
        raise Problem(f"Can't open the database: {' '.join(str(error).split())}") from None


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection

    if connection.vendor == "postgresql":
        # The pool would retry for half a minute and then hide the cause.
        with connection.wrap_database_errors:
            connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
