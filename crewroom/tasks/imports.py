from crewroom.actions.imports.work import work_on
from crewroom.celery import IMPORT, app


@app.task(name=IMPORT)
def run_import(import_id: str, attempt: int) -> None:
    work_on(import_id, attempt)
