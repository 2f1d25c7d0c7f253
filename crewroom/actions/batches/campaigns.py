"""What people do to a campaign."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from crewroom.actions.batches import controls, ticks
from crewroom.actions.batches.advancing import in_step
from crewroom.actions.batches.drafts import begin, own_draft
from crewroom.actions.batches.news import announce_campaign, wake
from crewroom.actions.writing import acting, let_others_write, require_person, writing
from runs.batch_forms import Limits, fields_of
from runs.campaign_forms import CampaignChanges, NewCampaign
from runs.models import Batch, Campaign
from runs.models.batches import UNENDED, BatchState
from workspace.errors import Conflict, Invalid
from workspace.inputs import near_miss
from workspace.principal import Principal
from workspace.text import shorten


def start_campaign(*, by: Principal, draft: Batch, new: NewCampaign) -> Campaign:
    with own_draft(by, draft) as draft:
        found, settings = draft.sheet_check, new.model_dump(exclude={"batch", "skip_faulty"})
        campaign = Campaign(workspace_id=by.workspace_id, agent=draft.agent, person=by.member, **settings)
        campaign.titles = found.titles
        campaign.places = {name: found.titles.index(title) for name, title in found.columns.items()}
        _check_watched(campaign)
        ticks.schedule(campaign)
        campaign.save()
        draft.campaign, draft.tick, draft.name = campaign, 1, campaign.name
        draft.cap_eur, draft.row_limit_eur = campaign.budget_eur, campaign.row_limit_eur
        begin(draft, skip_faulty=new.skip_faulty)
        return campaign


def update_campaign(*, by: Principal, campaign: Campaign, changes: CampaignChanges) -> None:
    with changing(by, campaign) as campaign:
        controls.require_own(by, campaign)
        given = changes.model_dump(exclude_unset=True)
        changed = {name for name, value in given.items() if value != getattr(campaign, name)}
        for name in changed:
            setattr(campaign, name, given[name])
        if "watched" in changed:
            _check_watched(campaign)
        if changed & {"cron", "timezone"} and not campaign.is_paused:
            ticks.schedule(campaign)
        if "per_hour" in changed:
            campaign.ticks.filter(state__in=(BatchState.RUNNING, BatchState.PAUSED)).update(due_at=timezone.now())
        if changed & {"budget_eur", "row_limit_eur"}:
            _limit_last_tick(campaign)


def pause_campaign(*, by: Principal, campaign: Campaign) -> None:
    with changing(by, campaign) as campaign:
        controls.require_right_to_stop(by, campaign)
        campaign.next_tick_at, campaign.reason = None, f"Paused by {by.actor.name}."
        for tick in campaign.ticks.filter(state__in=(BatchState.LOADING, BatchState.RUNNING)):
            controls.pause_batch(by=by, batch=tick)


def resume_campaign(*, by: Principal, campaign: Campaign) -> None:
    with changing(by, campaign) as campaign:
        controls.require_own(by, campaign)
        if stop := ticks.reason_to_stop(campaign):
            raise Conflict(stop)
        campaign.reason = ""
        if campaign.is_paused:
            ticks.schedule(campaign)
        for tick in campaign.ticks.filter(state=BatchState.PAUSED):
            controls.resume_batch(by=by, batch=tick, limits=Limits())


def tick_now(*, by: Principal, campaign: Campaign) -> Batch:
    with changing(by, campaign) as campaign:
        controls.require_own(by, campaign)
        if obstacle := ticks.reason_to_wait(campaign) or ticks.reason_to_stop(campaign):
            raise Conflict(obstacle)
        return ticks.add_tick(campaign)


def remove_campaign(*, by: Principal, campaign: Campaign) -> None:
    """Its ticks stay, as plain batches."""
    with changing(by, campaign) as campaign:
        controls.require_right_to_stop(by, campaign)
        campaign.next_tick_at = None
        for tick in campaign.ticks.filter(state__in=UNENDED):
            controls.cancel_batch(by=by, batch=tick)
    # Each target may be named by a row of every tick, so they go a few at a time.
    while some := list(campaign.targets.values_list("pk", flat=True)[:100]):
        with writing(by.workspace_id):
            campaign.targets.filter(pk__in=some).delete()
        let_others_write()
    with writing(by.workspace_id):
        announce_campaign(campaign)
        campaign.delete()


@contextmanager
def changing(by: Principal, campaign: Campaign) -> Iterator[Campaign]:
    require_person(by, "change a campaign")
    with acting(by):
        if (fresh := Campaign.objects.filter(pk=campaign.pk).first()) is None:
            raise Conflict("This campaign was deleted.")
        yield fresh
        fresh.save()
        announce_campaign(fresh)


def _check_watched(campaign: Campaign) -> None:
    known = fields_of(campaign.agent.accepted_version.config)
    if known and (stray := next((name for name in campaign.watched if name not in known), None)) is not None:
        raise Invalid.at("watched", f"Its output has no field {shorten(stray, 60)}.{near_miss(stray, known)}")


def _limit_last_tick(campaign: Campaign) -> None:
    with in_step(campaign.ticks.latest("tick").pk) as (tick, _):
        before = campaign.spent_eur(beside=tick.pk)
        tick.cap_eur = None if campaign.budget_eur is None else campaign.budget_eur - before
        tick.row_limit_eur = campaign.row_limit_eur
        if fault := controls.cap_fault(tick, spent_before=before):
            raise Invalid.at("budget_eur", fault)
        wake(tick.pk)
