from uuid import UUID

from crewroom.actions.builds import follow_run
from crewroom.celery import app, follower_of
from runs.states import TriggerKind


@app.task(name=follower_of(TriggerKind.BUILD))
def follow_build(run_id: str) -> None:
    follow_run(UUID(run_id))
