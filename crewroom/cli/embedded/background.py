import threading

from celery.beat import Scheduler, Service
from celery.worker import WorkController

from crewroom.celery import SWEEP_SECONDS, app


class PunctualScheduler(Scheduler):
    def adjust(self, n: float, drift: float = 0) -> float:
        """Celery's own wakes 10 ms before each task is due, and spins until it is."""
        return n


def start_celery() -> None:
    app.loader.import_default_modules()
    app.set_default()
    worker = WorkController(
        app=app,
        pool="threads",
        concurrency=4,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
        use_eventloop=False,
    )
    threading.Thread(target=worker.start, name="celery-worker", daemon=True).start()
    beat = Service(app, max_interval=SWEEP_SECONDS, scheduler_cls=PunctualScheduler)
    threading.Thread(target=beat.start, name="celery-beat", daemon=True).start()
