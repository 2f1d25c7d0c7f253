"""Counting what a run is billed, also for a model call whose true cost never arrives.

Before each of its own calls the server pledges the most that it can cost. The call's usage clears the pledge. One
that is still open when the lease ends is counted, as an estimate, in the transaction that ends it.
"""

from dataclasses import asdict, replace
from datetime import date
from uuid import UUID

from django.db.models import F, QuerySet

from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.writing import writing
from runs.budgets import today
from runs.models import Estimate, Run, Spending
from runs.models.runs import PROMPTS
from workspace.precompiled import precompiled


def bill(run: Run, billed_usd: float, estimated_usd: float = 0, **besides: float | None) -> None:
    """Running totals under its lease. They come by several ways and in any order, and so count once."""
    before, rate = run.before, run.workspace.eur_per_usd
    more = max(0, before.billed_usd + billed_usd - run.billed_usd)
    more_estimated = max(0, before.estimated_usd + estimated_usd - run.estimated_usd)
    if more or more_estimated:
        besides |= {"billed_usd": run.billed_usd + more, "estimated_usd": run.estimated_usd + more_estimated}
        add_to_day(run.workspace_id, run.agent_id, today(), more * rate, more_estimated * rate)
    run.update(**besides)


def add_to_day(workspace_id: UUID, agent_id: UUID | None, day: date, eur: float, estimated_eur: float) -> None:
    own = {"workspace_id": workspace_id, "agent_id": agent_id, "day": day}
    if not Spending.objects.filter(**own).update(eur=F("eur") + eur, estimated_eur=F("estimated_eur") + estimated_eur):
        Spending.objects.create(**own, eur=eur, estimated_eur=estimated_eur)


def pledge(lease: protocol.Lease, *, billed_usd: float, most_usd: float) -> bool:
    """Returns whether the lease still holds. It is within the run's allowance, and so needs no workspace's lock."""
    held = Run.objects.leased().filter(pk=lease.run, attempt=lease.attempt)
    return bool(held.update(pledged_usd=billed_usd + most_usd, pledged_after_usd=billed_usd))


def count_pledge(run: Run) -> bool:
    """Just before its lease ends. Returns whether one was open."""
    if run.allowance_usd <= run.billed_usd or (run.runtime and run.runtime.daemon_id):
        return False
    [pledged] = _pledged(run.pk)
    before, counted = run.before, _under_its_lease(run)
    if not pledged or pledged <= counted.billed_usd:
        return False
    counted.billed_usd, counted.estimated_usd = pledged, counted.estimated_usd + pledged - counted.billed_usd
    bill(run, counted.billed_usd, counted.estimated_usd, pledged_usd=0)
    run.update(carried=asdict(replace(before, **run.totals)))
    rate = run.workspace.eur_per_usd
    Estimate.objects.create(run=run, attempt=run.attempt, day=today(), eur_per_usd=rate, counted=counted.model_dump())
    return True


@precompiled
def _pledged(run_id: UUID) -> QuerySet[Run, float]:
    """Locked, so that no pledge slips in before the lease has ended."""
    return Run.objects.filter(pk=run_id).select_for_update(no_key=True).values_list("pledged_usd", flat=True)


def _under_its_lease(run: Run) -> protocol.Usage:
    before = run.before
    return protocol.Usage.model_construct(
        input_tokens=(run.input_tokens or 0) - before.input_tokens,
        output_tokens=(run.output_tokens or 0) - before.output_tokens,
        cost_usd=(run.cost_usd or 0) - (before.cost_usd or 0),
        billed_usd=run.billed_usd - before.billed_usd,
        estimated_usd=run.estimated_usd - before.estimated_usd,
    )


def is_carried_over(run: Run) -> bool:
    """Its lease's totals are in `carried` already, so a late report of them would count twice."""
    if run.parked_at or run.lease_expires_at:
        return bool(run.parked_at)
    return bool(run.estimated_usd and _estimate(run.pk, run.attempt))


@precompiled
def _estimate(run_id: UUID, attempt: int) -> QuerySet[Estimate]:
    return Estimate.objects.filter(run=run_id, attempt=attempt)


def replace_estimate(lease: protocol.Lease, usage: protocol.Usage, *, workspace_id: UUID) -> None:
    """With its holder's last word on a lease that was ended under it. The run may be under another by now."""
    if not _estimate(UUID(lease.run), lease.attempt):
        return
    with writing(workspace_id):
        for estimate in _estimate(UUID(lease.run), lease.attempt):
            run = Run.objects.defer(*PROMPTS).select_for_update(no_key=True).get(pk=lease.run)
            more = {name: (getattr(usage, name) or 0) - estimate.counted[name] for name in run.totals}
            _correct(run, more, is_priced=usage.cost_usd is not None)
            euros = (more[name] * estimate.eur_per_usd for name in ("billed_usd", "estimated_usd"))
            add_to_day(workspace_id, run.agent_id, estimate.day, *euros)
            estimate.delete()
            events.steps_added(run)
            events.announce(workspace_id, "budget")


def _correct(run: Run, more: dict[str, float], *, is_priced: bool) -> None:
    def corrected(totals: dict[str, float | None]) -> dict[str, float | None]:
        known = {name: total for name in more if (total := totals[name]) is not None}
        sums = {name: max(0, round(total + more[name], 9)) for name, total in known.items()}
        return totals | sums | ({} if is_priced else {"cost_usd": None})

    totals = corrected(run.totals)
    run.update(
        **totals,
        cost_eur=totals["cost_usd"] and totals["cost_usd"] * run.workspace.eur_per_usd,
        allowance_usd=run.allowance_usd + more["billed_usd"],
        carried=corrected(asdict(run.before)),
    )
