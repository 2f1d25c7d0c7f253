from uuid import UUID

from crewroom.actions.bench.following import settle_runs
from crewroom.celery import app, follower_of
from runs.states import TriggerKind


@app.task(name=follower_of(TriggerKind.TEST))
def follow_test(run_id: str) -> None:
    settle_runs(UUID(run_id))
