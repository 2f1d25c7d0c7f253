"""What a person, or the clock, does to an import."""

import io
from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from crewroom.actions import audit, events
from crewroom.actions.attachments import Upload
from crewroom.actions.files import discard, discard_keys, storing
from crewroom.actions.imports import kept
from crewroom.actions.writing import acting, require_admin, writing
from crewroom.integrations.staging import Account
from workspace.errors import Conflict, Invalid, TooLarge
from workspace.import_forms import ImportOptions, NewImport
from workspace.models import Audited, Import, ImportFile
from workspace.models.imports import MAX_IMPORT
from workspace.principal import Principal

State = Import.State
SILENCE = timedelta(seconds=60)
MAX_ATTEMPTS = 30
UNFINISHED_LIFE = timedelta(days=7)


def begin_import(*, by: Principal, new: NewImport, guessed_zone: str = "UTC") -> Import:
    with acting(by):
        require_admin(by, "import")
        if new.size > MAX_IMPORT:
            raise TooLarge(f"A file can be at most {MAX_IMPORT // 2**20} MiB. Export it in parts, and import each.")
        if new.size == 0:
            raise Invalid("The file is empty.")
        _require_none_at_work(by)
        return Import.objects.create(
            workspace_id=by.workspace_id,
            person=by.member,
            name=new.name,
            size=new.size,
            timezone_name=new.timezone or "",
            guessed_zone=guessed_zone,
            date_order=new.dates,
        )


def add_part(*, by: Principal, job: Import, offset: int, content: bytes | Upload) -> Import:
    """In parts, since daphne holds a request whole in memory. A part may be resent. The last starts the check.

    An `Upload` stays its caller's to take back.
    """
    if isinstance(content, bytes):
        with storing("imports", io.BytesIO(content)) as key:
            return add_part(by=by, job=job, offset=offset, content=Upload(key, len(content)))
    key, end = content.key, offset + content.size
    with acting(by):
        job.refresh_from_db()
        if job.state != State.UPLOADING:
            discard_keys([key])
            return job
        if offset > job.received or end > job.size:
            raise Invalid.at("offset", f"The next part begins at {job.received}, and the file ends at {job.size}.")
        if end >= job.received:
            discard(job.files.filter(offset__gte=offset))  # all that it covers
        job.files.create(kind=ImportFile.Kind.PART, offset=offset, stored_as=key)
        job.received = max(job.received, end)
        job.save(update_fields=["received"])
        if job.received == job.size:
            _set_to_work(job, State.CHECKING, progress=0, total=job.size)
        return job


def check_again(*, by: Principal, job: Import, options: ImportOptions) -> Import:
    with acting(by):
        _require_state(job, "checked again", State.READY, State.REFUSED)
        _require_none_at_work(by)
        job.timezone_name, job.date_order = options.timezone or job.timezone_name, options.dates
        _set_to_work(job, State.CHECKING, progress=0, total=job.size)
        return job


def start_import(*, by: Principal, job: Import) -> Import:
    with acting(by):
        require_admin(by, "import")
        _require_state(job, "started", State.READY, State.STOPPED)
        _require_none_at_work(by)
        audit.record(by, Audited.IMPORT_STARTED, job.name, job.pk, bytes=job.size)
        _set_to_work(job, State.WRITING, progress=job.progress, total=job.total)
        return job


def discard_import(*, by: Principal, job: Import) -> None:
    """Takes it off the list, with its file and report. What it wrote stays."""
    with acting(by):
        job.refresh_from_db()
        if job.state == State.WRITING:
            raise Conflict("This import is being written. Let it finish.")
        _erase(job)


def accounts_of(job: Import, *, all_rows: bool) -> Iterator[Account]:
    has_any = job.state in (State.READY, State.STOPPED, State.DONE)
    return kept.accounts(job, all_rows=all_rows) if has_any else iter(())


def resume_silent_imports() -> None:
    silent = Import.objects.at_work().filter(heard_at__lte=timezone.now() - SILENCE)
    for pk, workspace_id in silent.values_list("pk", "workspace"):
        with writing(workspace_id):
            for job in silent.filter(pk=pk):
                if job.attempt < MAX_ATTEMPTS:
                    _set_to_work(job, State(job.state), progress=job.progress, total=job.total)
                else:
                    give_up(job, "It was cut off again and again. The server's log may say why.")


def give_up(job: Import, problem: str, *, asks_date_order: bool = False) -> None:
    state = State.STOPPED if job.state == State.WRITING else State.REFUSED
    Import.objects.filter(pk=job.pk, attempt=job.attempt).update(
        state=state, problem=problem, asks_date_order=asks_date_order
    )
    events.import_changed(job)


def erase_abandoned_imports() -> None:
    never_started = (State.UPLOADING, State.REFUSED, State.READY)
    for job in Import.objects.filter(state__in=never_started, heard_at__lt=timezone.now() - UNFINISHED_LIFE):
        _erase(job)


@transaction.atomic
def _erase(job: Import) -> None:
    events.import_changed(job)
    discard(job.files.all())
    job.delete()


def _set_to_work(job: Import, state: State, *, progress: int, total: int) -> None:
    job.state, job.progress, job.total, job.problem, job.asks_date_order = state, progress, total, "", False
    job.attempt, job.heard_at = job.attempt + 1, timezone.now()
    job.save()
    events.wake_importer(job)
    events.import_changed(job)


def _require_state(job: Import, to_be: str, *states: State) -> None:
    job.refresh_from_db()
    if job.state not in states:
        raise Conflict(f"This import can't be {to_be} now: its state is “{job.get_state_display()}”.")


def _require_none_at_work(by: Principal) -> None:
    if Import.objects.at_work().filter(workspace=by.workspace_id).exists():
        raise Conflict("Another import is under way in this workspace. Try again when it has finished.")
