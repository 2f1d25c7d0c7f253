"""A role starts only when all is safe and complete, and otherwise names every cause at once."""

import os
from pathlib import Path

from cryptography.fernet import Fernet

from crewroom.cli.installation import migrate_alone, open_folder, opening_database, reach_database, set_up
from crewroom.cli.production.environment import faults_in_environment
from workspace.errors import Problem

_KEYS = ("CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY")


def open_as(role: str) -> None:
    _open(role)


def prepare_database(*, new_keys: bool) -> str:
    folder = _open("migrate", new_keys=new_keys)

    from crewroom.actions.credentials import make_sign_in_link
    from crewroom.actions.deployment import remember_keys
    from workspace.models import User

    with opening_database():
        migrate_alone(folder)
        _refuse("migrate", remember_keys(replace=new_keys))
        if User.objects.exists():
            return "The database is up to date."
        link = make_sign_in_link(None)
    return f"The database is up to date. Make the first account with this link, which works once, for an hour:\n{link}"


def _open(role: str, *, new_keys: bool = False) -> Path:
    faults = faults_in_environment(role)
    causes = list(faults.values())
    # Without the faulty ones the settings load, so that what the database has against this start is told too.
    for name in faults:
        os.environ.pop(name, None)
    for name in _KEYS:
        os.environ.setdefault(name, Fernet.generate_key().decode())
    os.environ["CREWROOM_ROLE"] = role
    try:
        if "DATABASE_URL" not in faults:
            folder = open_folder(None)
            causes += _faults_in_database(role, folder, compare_keys=not (new_keys or faults.keys() & _KEYS))
    except Problem as problem:
        causes.append(problem.message)
    _refuse(role, causes)
    return folder


def _faults_in_database(role: str, folder: Path, *, compare_keys: bool) -> list[str]:
    with opening_database():
        set_up(folder)
        reach_database()

        from django.db import connection

        from crewroom.actions.deployment import faults_in_keys, is_set_up
        from crewroom.health import unapplied_migrations

        causes = faults_in_keys() if compare_keys else []
        if role != "migrate" and (unapplied_migrations() or not is_set_up()):
            causes.append("The database isn't set up for this release. Run `crewroom migrate` first.")
        connection.close()
        return causes


def _refuse(role: str, causes: list[str]) -> None:
    if causes:
        raise Problem("\n".join([f"crewroom {role} can't start:", *(f"- {cause}" for cause in causes)]))
