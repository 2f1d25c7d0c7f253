"""Celery's worker, which on SIGTERM takes no new task, hands its model runs on, and finishes the rest."""

import gc
import logging
import threading
import time
from importlib import import_module
from typing import Any

from celery.worker import WorkController, state
from celery.worker.consumer import Consumer
from django.conf import settings

from agents.models import Provider
from crewroom import health, redis_outage
from crewroom.actions.upkeep import wake_built_in
from crewroom.celery import app
from crewroom.cli.production.life import answer_probes, leave, on_stop, say_ready, stay_present, wait_until
from crewroom.tasks.model_api.executor import executor
from crewroom.tasks.outgoing import senders

SECONDS_TO_STOP_LISTENING = 3  # the consumer looks up every two, unless Redis is away
STALLED_SECONDS = 15

log = logging.getLogger(__name__)


class EagerConsumer(Consumer):
    def ensure_connected(self, conn: Any) -> Any:
        """Celery's own pauses grow to half a minute, during which Redis may be back and no work is done."""

        def note(error: Exception, pause: float) -> None:
            redis_outage.note_failure("consumer", error)

        connected = conn.ensure_connection(note, interval_start=0, interval_step=0.5, interval_max=1)
        redis_outage.note_success("consumer")
        return connected


def work(threads: int, host: str, health_port: int | None) -> None:
    app.loader.import_default_modules()
    app.set_default()
    worker: Any = WorkController(
        app=app,
        pool="threads",
        consumer_cls=EagerConsumer,
        concurrency=threads,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
        use_eventloop=False,
    )
    listened_at, is_deaf = [float("-inf")], threading.Event()

    def note_listening() -> None:
        listened_at[0] = time.monotonic()

    def stop_listening() -> None:
        worker.consumer.task_consumer.cancel()
        is_deaf.set()

    def drain() -> None:
        deadline = time.monotonic() + settings.DRAIN_SECONDS
        # First, or this worker could take the very wake-ups that send its runs elsewhere.
        worker.consumer.call_soon(stop_listening)
        is_deaf.wait(SECONDS_TO_STOP_LISTENING)
        executor.stop(settings.DRAIN_SECONDS)
        senders.stop(deadline - time.monotonic())
        if not wait_until(lambda: not state.reserved_requests, deadline):
            log.warning("Stopping with %s tasks unfinished. Another worker resumes them.", len(state.reserved_requests))
        wake_built_in()

    if Provider.objects.exists():  # or a run that another worker hands on would wait for the import
        import_module("crewroom.tasks.model_api.run")
    stay_present("worker")
    gc.freeze()
    on_stop(drain)
    answer_probes(host, health_port, consumer=lambda: time.monotonic() - listened_at[0] < STALLED_SECONDS)
    consuming = threading.Thread(target=worker.start, name="celery-worker", daemon=True)
    worker.consumer.call_soon(say_ready, "The worker is ready.")
    consuming.start()
    while consuming.is_alive():
        asked_at = time.monotonic()
        worker.consumer.call_soon(note_listening)
        while consuming.is_alive() and (listened_at[0] < asked_at or time.monotonic() - asked_at < 1):
            consuming.join(0.5)
    if health.draining.is_set():
        threading.Event().wait()
    log.error("The worker stopped taking tasks.")
    executor.stop()
    leave(1)
