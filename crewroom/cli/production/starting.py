"""A role starts only when all is safe and complete, and otherwise names every cause at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crewroom import data_folder
from crewroom.cli.installation import check_store, migrate_alone, open_folder, opening_database, reach_database, set_up
from crewroom.cli.production.environment import faults_in_environment
from workspace.errors import Problem

SHARED_MARK = "shared"  # `migrate` leaves it in the data folder, so a folder without it is another one
_KEYS = ("CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY")


def open_as(role: str, *, new_keys: bool = False) -> Path:
    faults = faults_in_environment(role)
    causes = list(faults.values())
    # Without the faulty ones the settings load, so that what else stands against this start is told too.
    for name in faults:
        os.environ.pop(name, None)
    for name in _KEYS:
        os.environ.setdefault(name, data_folder.new_key())
    os.environ["CREWROOM_ROLE"] = role
    with _noting(causes), opening_database():
        if "DATABASE_URL" not in faults:
            set_up(folder := open_folder(None))
            with _noting(causes):
                _check_files(folder, is_marked=role != "migrate" and "CREWROOM_DATA_DIR" not in faults)
            causes += _faults_in_database(role, compare_keys=not (new_keys or faults.keys() & _KEYS))
    _refuse(role, causes)
    return folder


def prepare_database(*, new_keys: bool) -> str:
    folder = open_as("migrate", new_keys=new_keys)

    from crewroom.actions.credentials import make_sign_in_link
    from crewroom.actions.deployment import remember_keys
    from workspace.models import User

    with opening_database():
        migrate_alone()
        _refuse("migrate", remember_keys(replace=new_keys))
        (folder / SHARED_MARK).touch()
        if User.objects.exists():
            return "The database is up to date."
        link = make_sign_in_link(None)
    return f"The database is up to date. Make the first account with this link, which works once, for an hour:\n{link}"


def _check_files(folder: Path, *, is_marked: bool) -> None:
    from workspace.storage import store

    if store().is_remote:
        check_store()
    elif is_marked and not (folder / SHARED_MARK).exists():
        raise Problem(
            f"{folder} is not the folder that `crewroom migrate` has used, so other servers may not see its files. "
            "Check that the shared folder is mounted there."
        )


def _faults_in_database(role: str, *, compare_keys: bool) -> list[str]:
    from django.db import connection

    from crewroom.actions.deployment import faults_in_keys, faults_in_shape

    reach_database()
    faults = (faults_in_keys() if compare_keys else []) + (faults_in_shape() if role != "migrate" else [])
    connection.close()
    return faults


@contextmanager
def _noting(causes: list[str]) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        causes.append(problem.message)


def _refuse(role: str, causes: list[str]) -> None:
    if causes:
        raise Problem("\n".join([f"crewroom {role} can't start:", *(f"- {cause}" for cause in causes)]))
