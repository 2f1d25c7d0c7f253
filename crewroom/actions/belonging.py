"""A database and its data folder or bucket carry one mark, so that neither is used with a stranger."""

import io
from uuid import uuid4

from django.conf import settings
from django.db import connection

from crewroom import data_folder, marks
from crewroom.backups import schema
from crewroom.marks import Mark
from workspace.errors import Conflict
from workspace.models import Installation
from workspace.storage import store
from workspace.storage.interface import StoreDown

_ADOPT = "If you have moved the files there, or they are lost, run `crewroom admin adopt-files`."


def this_installation() -> Installation | None:
    has_table = Installation._meta.db_table in connection.introspection.table_names()
    return Installation.objects.first() if has_table else None


def database_in_words() -> str:
    if connection.vendor == "sqlite":
        return marks.SQLITE
    where = connection.settings_dict
    address = ":".join(str(part) for part in (where["HOST"], where["PORT"]) if part)
    return f"PostgreSQL ({f'{address}/' * bool(address)}{where['NAME']})"


def require_own_places() -> None:
    # Twice, since another process may have marked both between the two reads.
    if _fault() and (fault := _fault()):
        raise Conflict(schema.fault_in_database() or fault)


def leave_marks() -> None:
    """The caller has checked that they are its own. The row is finished last, so a crash leaves nothing at odds."""
    ours, _ = Installation.objects.get_or_create(pk=1)
    mark, in_folder = _mark_of(ours), marks.in_folder(settings.DATA_DIR)
    if store().is_remote and _in_bucket() != mark:
        store().put(marks.KEY, io.BytesIO(mark.text().encode()))
    if in_folder != mark and (_folder_matters() or not in_folder or in_folder.copy == mark.copy):
        data_folder.replace_keys(settings.DATA_DIR / marks.FILE, [mark.text()])
    if (ours.files_at, ours.in_bucket) != (store().place, store().is_remote):
        Installation.objects.update(files_at=store().place, in_bucket=store().is_remote)


def take_over_places() -> None:
    """Under a new mark, so that the former folder or bucket is refused from now on."""
    ours, _ = Installation.objects.get_or_create(pk=1)
    for place, mark in _marks_found().items():
        if mark and mark.installation != str(ours.uid):
            raise Conflict(f"{place} belongs to another installation, whose database is {mark.database}.")
    Installation.objects.update(copy=uuid4())
    leave_marks()


def _fault() -> str:
    ours, found, database = this_installation(), _marks_found(), database_in_words()
    for place, mark in found.items():
        if mark and not ours:
            return (
                f"{place} belongs to an installation on {mark.database}, but the database that is named, {database}, "
                "holds none. Check DATABASE_URL. To begin anew, use a new folder or prefix."
            )
        if mark and ours and mark.copy != str(ours.copy):
            is_kin = mark.installation == str(ours.uid)
            return (
                f"{place} belongs to another {'copy of this ' * is_kin}installation, on {mark.database}. The database "
                f"that is named, {database}, has its files in {ours.files_at or 'no place yet'}. "
                f"Check DATABASE_URL, the data folder and CREWROOM_S3_URL. {_ADOPT * is_kin}"
            ).strip()
    if not (ours and ours.files_at):
        return ""
    if ours.in_bucket != store().is_remote:
        return f"This database has its files in {ours.files_at}, not {store().place}. Check CREWROOM_S3_URL. {_ADOPT}"
    for place, mark in found.items():
        is_folder = place == str(settings.DATA_DIR)
        if not mark and not (is_folder and database == marks.SQLITE):  # which is in that very folder
            check = "the data folder's name, and that it is mounted" if is_folder else "CREWROOM_S3_URL"
            return (
                f"{place} is not the {'data folder' if is_folder else 'bucket and prefix'} of {database}, whose files "
                f"were last in {ours.files_at}. Check {check}. {_ADOPT}"
            )
    return ""


def _marks_found() -> dict[str, Mark | None]:
    found = {store().place: _in_bucket()} if store().is_remote else {}
    return found | ({str(settings.DATA_DIR): marks.in_folder(settings.DATA_DIR)} if _folder_matters() else {})


def _folder_matters() -> bool:
    """With files, keys and database all elsewhere, it holds only working copies."""
    return not (store().is_remote and settings.ENCRYPTION_KEY and connection.vendor == "postgresql")


def _in_bucket() -> Mark | None:
    try:
        if marks.KEY not in store().keys(marks.KEY.partition("/")[0]):
            return None
        return marks.parsed(b"".join(store().get(marks.KEY).chunks), f"{store().place}/{marks.KEY}")
    except StoreDown:
        store().check()  # which tells an operator the cause
        raise


def _mark_of(ours: Installation) -> Mark:
    return Mark(str(ours.uid), str(ours.copy), database_in_words())
