"""Sends each periodic task when it is due. Redis says whose turn it is, so any number of schedulers act as one."""

import time

from django.conf import settings
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from crewroom import redis_outage
from crewroom.celery import app
from crewroom.cli.production.life import answer_probes, on_stop, say_ready

LOOK_SECONDS = 0.5
STALLED_SECONDS = 15


def keep_time(host: str, health_port: int | None) -> None:
    redis = Redis.from_url(settings.REDIS_URL, **settings.REDIS_TIMEOUTS)
    looked_at = float("-inf")
    on_stop(lambda: None)
    answer_probes(host, health_port, clock=lambda: time.monotonic() - looked_at < STALLED_SECONDS)
    say_ready("The scheduler is ready.")
    while True:
        try:
            _send_what_is_due(redis)
            looked_at = time.monotonic()
            redis_outage.note_success("clock")
        except (RedisError, OperationalError, OSError) as error:
            redis_outage.note_failure("clock", error)
        time.sleep(LOOK_SECONDS)


def _send_what_is_due(redis: Redis) -> None:
    """A wiped Redis makes each due at once, which does no harm: a task looks in the database for what it has to do."""
    for name, entry in app.conf.beat_schedule.items():
        if redis.set(f"crewroom:sent:{name}", 1, nx=True, px=int(entry["schedule"] * 1000)):
            app.send_task(entry["task"], **entry["options"])
