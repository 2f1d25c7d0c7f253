from crewroom.actions import files, mail, upkeep
from crewroom.celery import MAIL, SWEEP, TEND_STORE, TIDY, app


@app.task(name=SWEEP)
def sweep() -> None:
    upkeep.sweep()


@app.task(name=TIDY)
def tidy() -> None:
    upkeep.tidy()


@app.task(name=TEND_STORE)
def tend_store() -> None:
    files.tend_store()


@app.task(name=MAIL)
def send_mail() -> None:
    mail.send_due_mail()
