from crewroom.actions import upkeep
from crewroom.celery import SWEEP, TIDY, app


@app.task(name=SWEEP)
def sweep() -> None:
    upkeep.sweep()


@app.task(name=TIDY)
def tidy() -> None:
    upkeep.tidy()
