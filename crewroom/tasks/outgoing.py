"""A thread for each receiver that has something due, and none otherwise. Celery's own threads never wait for one."""

import logging
import threading
from typing import Any
from uuid import UUID

from django.db import connection

from crewroom.actions.github_readings import GITHUB_CALLS
from crewroom.actions.outgoing import Subject, receivers_due, send_next
from crewroom.actions.slack.reading import READINGS
from crewroom.actions.slack.sending import POSTS
from crewroom.actions.webhooks.sending import DELIVERIES
from crewroom.celery import SEND_OUTGOING, SWEEP_OUTGOING, app
from crewroom.observing.context import Doing, doing

SUBJECTS: list[Subject[Any]] = [
    DELIVERIES,
    POSTS,
    READINGS,
    GITHUB_CALLS,
]
MOST_THREADS = 100

log = logging.getLogger(__name__)

type Line = tuple[str, UUID, str]  # a subject's label, a workspace and a receiver


@app.task(name=SEND_OUTGOING)
def send_outgoing(label: str, workspace_id: str, receiver: str) -> None:
    senders.wake((label, UUID(workspace_id), receiver))


@app.task(name=SWEEP_OUTGOING)
def sweep_outgoing() -> None:
    for subject in SUBJECTS:
        for workspace_id, receiver in receivers_due(subject):
            senders.wake((subject.label, workspace_id, receiver))


class Senders:
    """Lines that find no free thread take turns, an attempt each."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._woken: dict[Line, None] = {}  # in order
        self._busy: set[Line] = set()
        self._threads = 0
        self._is_stopping = False

    def wake(self, line: Line) -> None:
        with self._changed:
            is_new = line not in self._woken and line not in self._busy
            self._woken[line] = None
            if is_new and self._threads < MOST_THREADS and not self._is_stopping:
                threading.Thread(target=self._work, name="outgoing", daemon=True).start()
                self._threads += 1

    def stop(self, seconds: float = 2) -> None:
        """Lets attempts under way be recorded. One that takes longer is made again later."""
        with self._changed:
            self._is_stopping = True
            self._changed.wait_for(lambda: not self._busy, seconds)

    def _work(self) -> None:
        while line := self._take():
            label, workspace_id, receiver = line
            doing.set(Doing(task=SEND_OUTGOING, workspace=workspace_id))
            try:
                may_be_more = send_next(next(one for one in SUBJECTS if one.label == label), workspace_id, receiver)
            except Exception:
                log.exception("An attempt at a %s couldn't be stored. It is made again later.", label)
                may_be_more = False
            with self._changed:
                self._busy.remove(line)
                if may_be_more:
                    self._woken[line] = None
                self._changed.notify_all()
        connection.close()

    def _take(self) -> Line | None:
        with self._changed:
            line = next((line for line in self._woken if line not in self._busy), None)
            if line is None or self._is_stopping:
                self._threads -= 1
                return None
            del self._woken[line]
            self._busy.add(line)
            return line


senders = Senders()
