"""Bringing a batch's rows into step with their runs, and counting what they have spent and may still spend."""

from dataclasses import dataclass, field

from django.db.models import Q
from django.utils import timezone

from crewroom.actions.gate import refusal_to_run
from runs.changes import changes_between
from runs.models import Batch, BatchRow, Chain, Run
from runs.models.batches import FAILURES, HELD, IN_FLIGHT, UNSETTLED, RowState, output_of
from runs.states import RunStatus
from workspace.text import euros

MAX_FAILURES_IN_A_ROW = 10
MAX_OUTPUT_FIELDS = 200
_READ = (
    "status",
    "reason",
    "limit",
    "billed_usd",
    "cap_eur",
    "cost_eur",
    "started_at",
    "resume_at",
    "lease_expires_at",
)
_STARTS_AGAIN = "A row that this stopped partway starts again when you resume."
_GIVEN_UP = Q(state=RowState.INTERRUPTED, run__status=RunStatus.INTERRUPTED, run__lease_expires_at=None)


@dataclass
class Standing:
    in_flight: int = 0  # with those that wait for a provider's quota, as the next ones would
    for_people: int = 0
    running: list[str] = field(default_factory=list)
    pause: str = ""  # why it shouldn't go on


def settle(batch: Batch) -> Standing:
    """The caller saves the batch."""
    standing, rate, batch.reserved_eur = Standing(), batch.workspace.eur_per_usd, 0
    rows = batch.rows.filter(UNSETTLED).exclude(_GIVEN_UP).select_related("run")
    own = ("batch", "target", "number", "state", "spent_eur", "earlier_eur")
    for row in sorted(rows.only(*own, *(f"run__{name}" for name in _READ)), key=lambda row: row.number):
        run = row.run
        assert run is not None
        billed = run.billed_usd * rate
        if (more := row.earlier_eur + billed - row.spent_eur) > 1e-12 or row.state != run.status:
            row.spent_eur, batch.spent_eur = row.spent_eur + more, batch.spent_eur + more
            written = _follow(batch, row, run, standing) if row.state != run.status else []
            row.save(update_fields=["spent_eur", *written])
        if row.state in (*IN_FLIGHT, RowState.WAITING) or (row.state == RowState.INTERRUPTED and run.lease_expires_at):
            batch.reserved_eur += max(0, (run.cap_eur or 0) - billed)
        standing.in_flight += row.state in IN_FLIGHT or (row.state == RowState.WAITING and bool(run.resume_at))
        standing.for_people += row.state in HELD and not run.resume_at
        standing.running += [str(run.pk)] * (row.state == RowState.RUNNING)
    return standing


def withdraw_queued(batch: Batch) -> None:
    """Runs that were never claimed leave no trace, and their rows wait their turn again."""
    rows = batch.rows.filter(state=RowState.QUEUED, run__status=RunStatus.QUEUED, run__attempt=0)
    withdrawn = list(rows.values_list("pk", "run__chain", "run__cap_eur"))
    BatchRow.objects.filter(pk__in=[row for row, _, _ in withdrawn]).update(state=RowState.PENDING, run=None)
    Chain.objects.filter(pk__in=[chain for _, chain, _ in withdrawn]).delete()
    batch.recount(len(withdrawn), was=RowState.QUEUED, now=RowState.PENDING)
    batch.reserved_eur = max(0, batch.reserved_eur - sum(cap or 0 for _, _, cap in withdrawn))


def note_failure(batch: Batch, row: BatchRow, standing: Standing) -> None:
    batch.failures_in_a_row += 1
    if batch.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
        standing.pause = f"{batch.failures_in_a_row} rows in a row have failed. Row {row.number}: {row.reason}"


def _follow(batch: Batch, row: BatchRow, run: Run, standing: Standing) -> list[str]:
    """Returns the row's fields that it has set."""
    was, written = row.state, ["state", "reason"]
    row.state, row.reason = run.status, run.reason if run.has_ended else ""
    if run.has_ended and was != RowState.INTERRUPTED:
        batch.ended_since += 1
        batch.unpriced += bool(run.started_at and run.cost_eur is None)
    if hindrance := _hindrance(batch, run):
        standing.pause = hindrance
        row.state, row.reason, row.earlier_eur, row.run = RowState.PENDING, "", row.spent_eur, None
        written += ["earlier_eur", "run"]
    elif row.state == RowState.SUCCEEDED:
        batch.failures_in_a_row = 0
        written += _take_result(batch, row, run)
    elif row.state in (*FAILURES, RowState.INTERRUPTED):
        if row.state != RowState.CANCELLED and was != RowState.IN_REVIEW:  # those are people's decisions
            note_failure(batch, row, standing)
        if row.target:
            row.target.failure = row.reason
            row.target.save(update_fields=["failure"])
    batch.recount(1, was=was, now=row.state)
    batch.unannounced.append(str(run.pk))
    return written


def _hindrance(batch: Batch, run: Run) -> str:
    """Where the run was stopped through no fault of its row."""
    if run.limit == "month":
        return f"{run.reason} {_STARTS_AGAIN}"
    if run.limit == "cost" and batch.cap_eur and (run.cap_eur or 0) < batch.row_limit(run.config):
        return f"{cap_is_reached(batch)} {_STARTS_AGAIN}"
    if run.status == RunStatus.CANCELLED and not run.attempt and (refused := refusal_to_run(batch.agent, batch.person)):
        return refused.reason
    return ""


def cap_is_reached(batch: Batch) -> str:
    if batch.campaign and batch.campaign.budget_eur:
        return f"Too little is left of the campaign's budget of {euros(batch.campaign.budget_eur)}. Raise it to go on."
    return f"Too little is left of its cost cap of {euros(batch.cap_eur or 0)}. Raise it to go on."


def _take_result(batch: Batch, row: BatchRow, run: Run) -> list[str]:
    run.refresh_from_db(fields=["output", "output_is_json"])
    output, target = output_of(run), row.target
    batch.output_fields = list(dict.fromkeys([*batch.output_fields, *output]))[:MAX_OUTPUT_FIELDS]
    # It may have been edited meanwhile, or checked by a later tick while this row's computer was away.
    if not (batch.campaign and target and target.input == row.input and target.checked_in <= batch.tick):
        return []
    if target.checked_at and (changes := changes_between(target.output, output, batch.campaign.watched)):
        row.has_changed, batch.changed = True, batch.changed + 1
        target.changed_at = timezone.now()
        target.stored_changes = row.stored_changes = [change.model_dump() for change in changes]
    target.output, target.checked_at, target.checked_in, target.failure = output, timezone.now(), batch.tick, ""
    target.save()
    return ["has_changed", "stored_changes"] if row.has_changed else []
