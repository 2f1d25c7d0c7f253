from crewroom.actions import mail, upkeep
from crewroom.celery import MAIL, SWEEP, TIDY, app


@app.task(name=SWEEP)
def sweep() -> None:
    upkeep.sweep()


@app.task(name=TIDY)
def tidy() -> None:
    upkeep.tidy()


@app.task(name=MAIL)
def send_mail() -> None:
    mail.send_due_mail()
