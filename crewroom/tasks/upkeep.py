from crewroom.actions import files, mail, outgoing, upkeep
from crewroom.actions.automations.pruning import prune_automations
from crewroom.actions.retention import erase_old_transcripts
from crewroom.celery import ERASE, MAIL, SWEEP, TEND_STORE, TIDY, app


@app.task(name=SWEEP)
def sweep() -> None:
    upkeep.sweep()


@app.task(name=TIDY)
def tidy() -> None:
    upkeep.tidy()


@app.task(name=TEND_STORE)
def tend_store() -> None:
    files.tend_store()


@app.task(name=ERASE)
def erase() -> None:
    erase_old_transcripts()
    prune_automations()
    outgoing.prune_outgoing()


@app.task(name=MAIL)
def send_mail() -> None:
    mail.send_due_mail()
