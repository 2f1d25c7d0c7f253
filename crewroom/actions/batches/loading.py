"""Writing a batch's rows, in short transactions. A loader that takes over goes on after the last row written."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import batched
from uuid import UUID

from django.db.models import Max
from django.utils import timezone

from crewroom.actions.batches.news import Kind, announce, tell
from crewroom.actions.writing import let_others_write, writing
from crewroom.integrations.reading import Broken
from crewroom.integrations.sheets.inputs import sheet_in
from runs.batch_forms import form_of
from runs.models import Batch, BatchRow, Target
from runs.models.batches import BatchState, RowState
from workspace.storage.interface import StoreDown

AT_A_TIME = 300
SILENCE = timedelta(seconds=60)


def load(batch_id: UUID) -> None:
    loading, now = Batch.objects.filter(pk=batch_id, state=BatchState.LOADING), timezone.now()
    if not loading.filter(due_at__lte=now).update(due_at=now + SILENCE):
        return
    batch, problem = Batch.objects.with_details().get(pk=batch_id), ""
    try:
        for rows in batched(_from_targets(batch) if batch.tick > 1 else _from_sheet(batch), AT_A_TIME):
            with writing(batch.workspace_id):
                if (current := loading.first()) is None:
                    return
                _write(current, rows)
            let_others_write()
    except StoreDown:
        return  # the sweeper has it tried again
    except Broken as broken:
        problem = str(broken)
    with writing(batch.workspace_id):
        for batch in loading.with_details():
            batch.state, batch.reason = BatchState.CANCELLED if problem else BatchState.RUNNING, problem
            for_its_results = batch.sheet_check.model_dump(include={"separator", "columns"})
            batch.file, batch.stored_check, batch.stored_plan = None, for_its_results, {}
            batch.due_at = batch.resumed_at = timezone.now()
            if problem:
                tell(batch, Kind.BATCH_DONE, problem)
            announce(batch)
            batch.save()


def _from_sheet(batch: Batch) -> Iterator[BatchRow]:
    if batch.file is None:
        raise Broken("Its file is gone. Upload it again.")
    for row in sheet_in(batch.file, form_of(batch.version.config), batch.plan).rows():
        state, reason = RowState.SKIPPED if row.faults else RowState.PENDING, " ".join(map(str, row.faults))
        yield BatchRow(batch=batch, number=row.number, cells=row.cells, input=row.input, state=state, reason=reason)


def _from_targets(batch: Batch) -> Iterator[BatchRow]:
    targets, last = Target.objects.filter(campaign=batch.campaign_id).defer("output").order_by("number"), 0
    while some := list(targets.filter(number__gt=last)[:AT_A_TIME]):
        yield from (BatchRow(batch=batch, target=t, number=t.number, cells=t.cells, input=t.input) for t in some)
        last = some[-1].number


def _write(batch: Batch, rows: tuple[BatchRow, ...]) -> None:
    last = batch.rows.aggregate(last=Max("number"))["last"] or 0
    new = [row for row in rows if row.number > last]
    if batch.tick == 1:  # the sheet's rows become the campaign's list
        Target.objects.bulk_create([_target_for(batch, row) for row in new if row.state == RowState.PENDING])
    BatchRow.objects.bulk_create(new)
    for row in new:
        batch.counts[row.state] = batch.count(row.state) + 1
    batch.due_at = timezone.now() + SILENCE
    batch.save(update_fields=["counts", "due_at"])


def _target_for(batch: Batch, row: BatchRow) -> Target:
    row.target = Target(campaign=batch.campaign, number=row.number, cells=row.cells, input=row.input)
    return row.target
