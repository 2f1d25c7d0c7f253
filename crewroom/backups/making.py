"""Writing a backup while the server works. It uses no model, since the database may be an older release's."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, get_args
from uuid import UUID

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils import timezone

from crewroom.backups.archive import FolderFile, Manifest, Row, Writer, digest_of_key
from crewroom.backups.tables import Tables, open_tables, ours
from workspace import locks
from workspace.encryption import SEALED_IN_SECOND_FACTORS, current_keys
from workspace.errors import Conflict
from workspace.storage import store
from workspace.storage.folder import whole_or_nothing
from workspace.storage.interface import Missing

FILE_COLUMN, SECRET_COLUMN = "stored_as", "sealed_secrets"
_INSTALLATION, _SECOND_FACTORS = "workspace_installation", "mfa_authenticator"
_ANYWAY = "To back up the rest all the same, add --allow-gaps."


@dataclass
class Made:
    rows: int = 0
    files: int = 0
    missing_files: list[str] = field(default_factory=list)
    unreadable_secrets: int = 0


def make_backup(path: Path, *, allow_gaps: bool, with_keys_from_environment: bool = True) -> Made:
    """No file is deleted meanwhile, so each that a row of the snapshot names is still there when its turn comes."""
    made = Made()
    with locks.alone(locks.FILES), whole_or_nothing(path) as file, TemporaryFile("w+", dir=path.parent) as named:
        with open_tables() as tables:
            keys_before = current_keys()
            tables.freeze()
            keys = list(dict.fromkeys([*current_keys(), *keys_before]))  # a rotation may be under way
            manifest = _manifest(tables, keys, made)
            if made.unreadable_secrets and not allow_gaps:
                raise Conflict(
                    "No backup was made: the encryption key here doesn't open all stored secrets. Give this command "
                    f"the server's data folder and CREWROOM_ENCRYPTION_KEY. {_ANYWAY}"
                )
            if not with_keys_from_environment:
                _keep_only_keys_from_files(manifest)
            writer = Writer(file, manifest)
            for table, columns in manifest.columns.items():
                writer.add_rows(table, _noting(tables.rows(table, columns), columns, named, made))
        named.seek(0)
        for key in map(str.rstrip, named):
            _add_file(writer, key, made, allow_gaps=allow_gaps)
        writer.seal()
    return made


def missing_files() -> list[str]:
    """Those that a row names, and the store lacks."""
    with open_tables() as tables:
        naming = [table for table, columns in tables.columns().items() if FILE_COLUMN in columns]
        named = {key for table in naming for [key] in tables.rows(table, [FILE_COLUMN]) if key}
    return sorted(named.difference(store().keys()))


def _manifest(tables: Tables, keys: list[str], made: Made) -> Manifest:
    everything = tables.columns()
    migrations = sorted((app, name) for app, name in tables.rows("django_migrations", ["app", "name"]))
    columns, needed = ours(everything, migrations), set()
    for sealed in _secrets_in(tables, columns):
        if key := next((key for key in keys if _opens(key, sealed)), None):
            needed.add(digest_of_key(key))
        else:
            made.unreadable_secrets += 1
    in_folder = {name: settings.DATA_DIR / name for name in get_args(FolderFile.__value__)}
    uids = [UUID(uid) for [uid] in tables.rows(_INSTALLATION, ["uid"])] if _INSTALLATION in columns else []
    return Manifest(
        installation=uids[0] if uids else None,
        release=version("crewroom"),
        made_at=timezone.now(),
        migrations=migrations,
        columns=columns,
        last_ids=tables.last_ids(),
        secret_key=settings.SECRET_KEY,
        encryption_keys=keys,
        keys_needed=sorted(needed),
        folder={name: path.read_text(errors="replace") for name, path in in_folder.items() if path.is_file()},
    )


def _secrets_in(tables: Tables, columns: dict[str, list[str]]) -> Iterator[str]:
    for table in (table for table in columns if SECRET_COLUMN in columns[table]):
        yield from (sealed for [sealed] in tables.rows(table, [SECRET_COLUMN]) if sealed)
    for [data] in tables.rows(_SECOND_FACTORS, ["data"]) if _SECOND_FACTORS in columns else ():
        yield from (value for name, value in json.loads(data).items() if name in SEALED_IN_SECOND_FACTORS)


def _opens(key: str, sealed: str) -> bool:
    try:
        Fernet(key).decrypt(sealed)
    except (InvalidToken, ValueError):
        return False
    return True


def _keep_only_keys_from_files(manifest: Manifest) -> None:
    in_file = settings.DATA_DIR / "secret.key"
    if not (in_file.exists() and in_file.read_text().strip() == manifest.secret_key):
        manifest.secret_key = ""
    if settings.ENCRYPTION_KEY:
        manifest.encryption_keys = []


def _noting(rows: Iterable[Row], columns: list[str], named: IO[str], made: Made) -> Iterator[Row]:
    place = columns.index(FILE_COLUMN) if FILE_COLUMN in columns else None
    for row in rows:
        made.rows += 1
        if place is not None and row[place]:
            named.write(f"{row[place]}\n")
        yield row


def _add_file(writer: Writer, key: str, made: Made, *, allow_gaps: bool) -> None:
    try:
        opened = store().get(key)
    except Missing:
        if not allow_gaps:
            raise Conflict(
                f"No backup was made: the file {key} is missing from {store().place}. Give this command the "
                f"server's data folder and CREWROOM_S3_URL. {_ANYWAY}"
            ) from None
        made.missing_files.append(key)
    else:
        writer.add(f"files/{key}", opened.size, opened.chunks)
        made.files += 1
