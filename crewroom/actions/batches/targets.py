"""Editing a campaign's list. A change counts from the next tick."""

from django.db.models import Max
from pydantic import JsonValue

from agents.form_values import read_input
from crewroom.actions.batches.campaigns import changing
from crewroom.actions.batches.controls import require_own
from crewroom.actions.direct import checked_input
from crewroom.integrations.sheets.cells import MAX_ROWS
from runs.answers import in_words
from runs.batch_forms import form_of
from runs.models import Campaign, Target
from runs.models.batches import BatchState
from workspace.errors import Conflict
from workspace.principal import Principal


def add_target(*, by: Principal, campaign: Campaign, given: dict[str, JsonValue]) -> Target:
    with changing(by, campaign) as campaign:
        _require_editable(by, campaign)
        if campaign.targets.count() >= MAX_ROWS:
            raise Conflict(f"A campaign can have at most {MAX_ROWS:,} targets.")
        last = campaign.targets.aggregate(last=Max("number"))["last"] or 0
        return _fill(by, Target(campaign=campaign, number=last + 1), given)


def edit_target(*, by: Principal, target: Target, given: dict[str, JsonValue]) -> Target:
    """With another input it is another question, so its next result is a baseline again."""
    with changing(by, target.campaign) as campaign:
        _require_editable(by, campaign)
        if (fresh := campaign.targets.filter(pk=target.pk).first()) is None:
            raise Conflict("This target was removed.")
        return _fill(by, fresh, given)


def remove_target(*, by: Principal, target: Target) -> None:
    with changing(by, target.campaign) as campaign:
        _require_editable(by, campaign)
        campaign.targets.filter(pk=target.pk).delete()


def _require_editable(by: Principal, campaign: Campaign) -> None:
    require_own(by, campaign)
    if campaign.ticks.filter(state=BatchState.LOADING).exists():
        raise Conflict("A tick is reading the list just now. Try again in a moment.")


def _fill(by: Principal, target: Target, given: dict[str, JsonValue]) -> Target:
    campaign = target.campaign
    config = campaign.agent.accepted_version.config
    values = read_input(form_of(config), given)
    checked_input(by, config, values)
    if values == target.input and not target._state.adding:
        return target
    target.cells += [""] * (len(campaign.titles) - len(target.cells))
    for name, place in campaign.places.items():
        target.cells[place] = in_words(values.get(name, ""))
    target.input, target.output, target.stored_changes, target.failure = values, {}, [], ""
    target.checked_at = target.changed_at = None
    target.save()
    return target
