"""An import's files are in the store, so that any server can take a part, check, write or report."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from django.db import transaction

from crewroom.actions.files import discard, storing
from crewroom.integrations.staging import Account, Staging
from workspace.errors import Conflict
from workspace.models import Import, ImportFile
from workspace.storage import copy_of, scratch, store

Kind = ImportFile.Kind


@contextmanager
def whole_upload(job: Import, on_part: Callable[[], None]) -> Iterator[Path]:
    with scratch() as path:
        with path.open("wb") as upload:
            for part in list(job.files.filter(kind=Kind.PART).order_by("pk")):
                upload.seek(part.offset)
                upload.writelines(store().get(part.stored_as).chunks)
                on_part()
        yield path


@contextmanager
def staging_of(job: Import) -> Iterator[Staging]:
    """A working copy, as the last batch that was committed left it."""
    records = store().get(job.files.get(kind=Kind.RECORDS).stored_as)
    with copy_of(records) as path, closing(Staging(path)) as staging:
        for changes in job.notes.order_by("pk").values_list("changes", flat=True).iterator(100):
            staging.redo(changes)
        staging.watch()
        yield staging


def keep(job: Import, kind: Kind, path: Path) -> None:
    """In place of the last of its kind."""
    with path.open("rb") as file, storing("imports", file) as key, transaction.atomic():
        if not Import.objects.select_for_update().filter(pk=job.pk, attempt=job.attempt).values_list("pk"):
            raise Conflict("Another worker has taken this import over.")
        discard(job.files.filter(kind=kind))
        job.files.create(kind=kind, stored_as=key)


def keep_accounts(job: Import, staging: Staging) -> None:
    for kind in (Kind.NOTED_ROWS, Kind.ALL_ROWS):
        with scratch() as path:
            with path.open("w") as file:
                accounts = staging.accounts(all_rows=kind == Kind.ALL_ROWS)
                file.writelines(json.dumps(astuple(account)) + "\n" for account in accounts)
            keep(job, kind, path)


def accounts(job: Import, *, all_rows: bool) -> Iterator[Account]:
    """A store that is down says so at once, before any reply has begun."""
    file = job.files.filter(kind=Kind.ALL_ROWS if all_rows else Kind.NOTED_ROWS).first()
    return _accounts_in(store().get(file.stored_as).chunks) if file else iter(())


def _accounts_in(chunks: Iterator[bytes]) -> Iterator[Account]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (Account(*json.loads(line)) for line in lines)
