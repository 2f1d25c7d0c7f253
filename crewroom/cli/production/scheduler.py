"""Sends each periodic task when it is due. Redis says whose turn it is, so any number of schedulers act as one."""

import logging
import time

from django.conf import settings
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from crewroom.celery import app
from crewroom.cli.production.life import answer_probes, on_stop, say_ready

LOOK_SECONDS = 0.5
STALLED_SECONDS = 15

log = logging.getLogger(__name__)


def keep_time(host: str, health_port: int | None) -> None:
    redis = Redis.from_url(settings.REDIS_URL, **settings.REDIS_TIMEOUTS)
    looked_at, is_failing = float("-inf"), False
    on_stop(lambda: None)
    answer_probes(host, health_port, clock=lambda: time.monotonic() - looked_at < STALLED_SECONDS)
    say_ready("The scheduler is ready.")
    while True:
        try:
            _send_what_is_due(redis)
            looked_at, is_failing = time.monotonic(), False
        except (RedisError, OperationalError, OSError) as error:
            if not is_failing:
                log.warning("Can't reach Redis; trying again: %s", error)
            is_failing = True
        time.sleep(LOOK_SECONDS)


def _send_what_is_due(redis: Redis) -> None:
    """A wiped Redis makes each due at once, which does no harm: a task looks in the database for what it has to do."""
    for name, entry in app.conf.beat_schedule.items():
        if redis.set(f"crewroom:sent:{name}", 1, nx=True, px=int(entry["schedule"] * 1000)):
            app.send_task(entry["task"], **entry["options"])
