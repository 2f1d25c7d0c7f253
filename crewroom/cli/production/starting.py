"""A role starts only when all is safe and complete, and otherwise names every cause at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crewroom import data_folder
from crewroom.cli.installation import check_store, migrate_alone, open_folder, opening_database, reach_database, set_up
from crewroom.cli.production.environment import faults_in_environment
from workspace.errors import Problem

_KEYS = ("CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY")


def open_as(role: str, *, new_keys: bool = False) -> None:
    faults = faults_in_environment(role)
    causes = list(faults.values())
    # Without the faulty ones the settings load, so that what else stands against this start is told too.
    for name in faults:
        os.environ.pop(name, None)
    for name in _KEYS:
        os.environ.setdefault(name, data_folder.new_key())
    os.environ["CREWROOM_ROLE"] = role
    folder = data_folder.locate()
    new_folders = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    with _noting(causes), opening_database():
        if "DATABASE_URL" not in faults:
            set_up(open_folder(folder))
            has_store = False
            with _noting(causes):
                check_store()
                has_store = "CREWROOM_DATA_DIR" not in faults
            compare_keys = not (new_keys or faults.keys() & _KEYS)
            causes += _faults_in_database(role, compare_keys=compare_keys, compare_marks=has_store)
    with suppress(OSError):
        for path in new_folders if causes else ():  # its name may be mistyped
            path.rmdir()
    _refuse(role, causes)


def prepare_database(*, new_keys: bool) -> str:
    open_as("migrate", new_keys=new_keys)

    from crewroom.actions.belonging import leave_marks
    from crewroom.actions.credentials import make_sign_in_link
    from crewroom.actions.deployment import note_secret_key, remember_keys
    from workspace.models import User

    with opening_database():
        migrate_alone()
        _refuse("migrate", remember_keys(replace=new_keys))
        leave_marks()
        note_secret_key()
        if User.objects.exists():
            return "The database is up to date."
        link = make_sign_in_link(None)
    return f"The database is up to date. Make the first account with this link, which works once, for an hour:\n{link}"


def _faults_in_database(role: str, *, compare_keys: bool, compare_marks: bool) -> list[str]:
    from django.db import connection

    from crewroom.actions.belonging import require_own_places
    from crewroom.actions.deployment import faults_in_keys, faults_in_shape

    reach_database()
    faults: list[str] = []
    if compare_marks:
        with _noting(faults):
            require_own_places()
    faults += (faults_in_keys() if compare_keys else []) + (faults_in_shape() if role != "migrate" else [])
    connection.close()
    return list(dict.fromkeys(faults))


@contextmanager
def _noting(causes: list[str]) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        causes.append(problem.message)


def _refuse(role: str, causes: list[str]) -> None:
    if causes:
        raise Problem("\n".join([f"crewroom {role} can't start:", *(f"- {cause}" for cause in causes)]))
