"""A campaign's ticks. Missed ones merge into one, and none overlaps the last."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from crewroom import celery
from crewroom.actions.batches.news import Kind, announce, announce_campaign, wake
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.inbox import tell_of
from crewroom.actions.writing import writing
from runs.batch_forms import fields_of
from runs.models import Batch, Campaign
from runs.models.batches import UNENDED, BatchState
from runs.reasons import in_utc
from runs.schedules import next_time
from workspace.precompiled import precompiled
from workspace.text import euros


def wake_due_campaigns() -> None:
    """Each has a task of its own, so that one that throws stops no other."""
    for campaign_id in _due_by(timezone.now()):
        wake(campaign_id, celery.TICK_CAMPAIGN)


@precompiled
def _due_by(now: datetime) -> QuerySet[Campaign, Any]:
    return Campaign.objects.filter(next_tick_at__lte=now).values_list("pk", flat=True)


def tick_if_due(campaign_id: UUID) -> None:
    due = Campaign.objects.filter(pk=campaign_id, next_tick_at__lte=timezone.now())
    if (workspace_id := due.values_list("workspace", flat=True).first()) is None:
        return
    with writing(workspace_id):
        if (campaign := due.first()) is None:
            return
        if wait := reason_to_wait(campaign):
            campaign.reason = f"The tick of {in_utc(timezone.now())} was left out. {wait}"
            schedule(campaign)
        elif stop := reason_to_stop(campaign):
            campaign.next_tick_at, campaign.reason = None, stop
            about = {"page": f"campaigns/{campaign.pk}", "title": campaign.name, "detail": stop}
            tell_of(campaign.person, Kind.BATCH_PAUSED, actor=campaign.agent.actor, **about)
        else:
            add_tick(campaign)
            campaign.reason = ""
            schedule(campaign)
        campaign.save()
        announce_campaign(campaign)


def schedule(campaign: Campaign) -> None:
    campaign.next_tick_at = next_time(campaign.cron, campaign.timezone, after=timezone.now())


def reason_to_wait(campaign: Campaign) -> str:
    if last := campaign.ticks.filter(state__in=UNENDED).first():
        return f"Tick {last.tick} hasn't ended, and ticks don't overlap."
    return "" if campaign.targets.exists() else "It has no targets."


def reason_to_stop(campaign: Campaign) -> str:
    if refused := refusal_to_run(campaign.agent, campaign.person):
        return refused.reason
    if campaign.budget_eur is not None and campaign.spent_eur() >= campaign.budget_eur:
        return f"It has spent its budget of {euros(campaign.budget_eur)}. Raise it, and resume."
    return ""


def add_tick(campaign: Campaign) -> Batch:
    version = campaign.agent.accepted_version
    batch = Batch.objects.create(
        workspace_id=campaign.workspace_id,
        agent=campaign.agent,
        person=campaign.person,
        campaign=campaign,
        tick=campaign.ticks.count() + 1,
        name=campaign.name,
        state=BatchState.LOADING,
        version=version,
        titles=campaign.titles,
        output_fields=fields_of(version.config),
        cap_eur=None if campaign.budget_eur is None else campaign.budget_eur - campaign.spent_eur(),
        row_limit_eur=campaign.row_limit_eur,
    )
    announce(batch)
    wake(batch.pk)
    return batch
