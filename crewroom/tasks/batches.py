from uuid import UUID

from crewroom.actions.batches import advancing, ticks
from crewroom.celery import ADVANCE_BATCH, TICK_CAMPAIGN, app, follower_of
from runs.states import TriggerKind


@app.task(name=follower_of(TriggerKind.BATCH))
def follow(run_id: str) -> None:
    advancing.follow(UUID(run_id))


@app.task(name=ADVANCE_BATCH)
def advance(batch_id: str) -> None:
    advancing.advance(UUID(batch_id))


@app.task(name=TICK_CAMPAIGN)
def tick(campaign_id: str) -> None:
    ticks.tick_if_due(UUID(campaign_id))
