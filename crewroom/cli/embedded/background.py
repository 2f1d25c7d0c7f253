import threading

from celery.beat import Scheduler, Service
from celery.worker import WorkController
from django.conf import settings
from redis import Redis, RedisError

from crewroom.celery import SWEEP_SECONDS, app
from workspace.errors import Problem


def start_celery() -> None:
    if settings.REDIS_URL:
        _check_redis()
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
    beat = Service(app, max_interval=SWEEP_SECONDS, scheduler_cls=Scheduler)
    threading.Thread(target=beat.start, name="celery-beat", daemon=True).start()


def _check_redis() -> None:
    try:
        with Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5) as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        raise Problem(f"Can't reach Redis at REDIS_URL: {error}") from None
