from crewroom.actions import github_calls
from crewroom.celery import POLL_GITHUB, app


@app.task(name=POLL_GITHUB)
def poll_github() -> None:
    github_calls.poll_github()
