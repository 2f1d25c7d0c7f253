"""Celery only carries wake-ups: the work itself is in the run table, so losing the broker loses nothing."""

from typing import Any

from celery import Celery, Task
from celery.signals import setup_logging, task_postrun, task_prerun
from django.conf import settings
from django.db import close_old_connections, transaction
from kombu.exceptions import OperationalError

from crewroom.observing.context import Doing, doing
from crewroom.outbox import Outbox

RUN_BUILT_IN = "run_built_in"
ADVANCE_BATCH = "advance_batch"
ADVANCE_TEAM = "advance_team"
TICK_CAMPAIGN = "tick_campaign"
IMPORT = "import"
MAIL = "mail"
SEND_OUTGOING = "send_outgoing"
SWEEP_OUTGOING = "sweep_outgoing"
SWEEP = "sweep"
TIDY = "tidy"
TEND_STORE = "tend_store"
ERASE = "erase"
POLL_GITHUB = "poll_github"
SWEEP_SECONDS = 3


def follower_of(trigger: str) -> str:
    """The task that is given the id of such a run when it has ended, or has begun to wait."""
    return f"follow_{trigger}"


@setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """With this connected, Celery sets up no handler or format of its own."""


@task_prerun.connect
def name_the_task(task: Any, **_: Any) -> None:
    task.request.doing_before = doing.set(Doing(task=task.name))


@task_postrun.connect
def forget_the_task(task: Any, **_: Any) -> None:
    doing.reset(task.request.doing_before)


class DatabaseTask(Task):
    def after_return(self, *_: Any, **__: Any) -> None:
        # As after a request: the thread's connection goes back, and a broken one isn't kept.
        close_old_connections()


app: "Celery[Any]" = Celery(
    "crewroom",
    task_cls=DatabaseTask,
    include=[
        "crewroom.tasks.batches",
        "crewroom.tasks.bench",
        "crewroom.tasks.builds",
        "crewroom.tasks.automations",
        "crewroom.tasks.built_in",
        "crewroom.tasks.github",
        "crewroom.tasks.imports",
        "crewroom.tasks.outgoing",
        "crewroom.tasks.teams",
        "crewroom.tasks.upkeep",
    ],
    fixups=[],
)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_schedule = {
    SWEEP: {"task": SWEEP, "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_SECONDS * 2}},
    POLL_GITHUB: {"task": POLL_GITHUB, "schedule": 15, "options": {"expires": 15}},
    MAIL: {"task": MAIL, "schedule": 30, "options": {"expires": 30}},
    TEND_STORE: {"task": TEND_STORE, "schedule": 30, "options": {"expires": 30}},
    ERASE: {"task": ERASE, "schedule": 300, "options": {"expires": 300}},
    TIDY: {"task": TIDY, "schedule": 3600, "options": {"expires": 3600}},
}


def wake(task: str, arguments: list[Any]) -> None:
    """Never waits for Redis."""
    if settings.REDIS_URL:
        _wake_ups.add((task, arguments))
    else:
        app.send_task(task, arguments)


def wake_on_commit(task: str, *arguments: str | int) -> None:
    transaction.on_commit(lambda: wake(task, list(arguments)), robust=True)


def _send(wake_ups: list[tuple[str, list[Any]]]) -> None:
    for task, arguments in wake_ups:
        app.send_task(task, arguments)


_wake_ups = Outbox("wake-ups", _send, outage=OperationalError, at_once=1)
