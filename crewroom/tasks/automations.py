from crewroom.actions.automations.clock import follow_run
from crewroom.celery import app, follower_of
from runs.states import TriggerKind


@app.task(name=follower_of(TriggerKind.AUTOMATION))
def follow(run_id: str) -> None:
    follow_run(run_id)
