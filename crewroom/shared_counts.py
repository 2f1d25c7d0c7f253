"""Rate limits and paces that hold across processes. While Redis is away, each process counts for itself."""

import json
import time
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.core.cache.backends.base import DEFAULT_TIMEOUT
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from crewroom.own_cache import OwnCache

AWAY_SECONDS = 5  # so that not every request waits for a Redis that hangs

_failed_at = float("-inf")


@cache
def _client(url: str) -> Redis:
    """One for the process: Django makes a cache object for each request. The retry is for a stale connection."""
    return Redis.from_url(url, socket_connect_timeout=0.5, socket_timeout=0.5, retry=Retry(NoBackoff(), 1))


def _ask[T](shared: Callable[[Any], T], alone: Callable[[], T]) -> T:
    global _failed_at
    if time.monotonic() - _failed_at > AWAY_SECONDS:
        try:
            return shared(_client(settings.REDIS_URL))
        except RedisError:
            _failed_at = time.monotonic()
    return alone()


def _name(key: str) -> str:
    """A key may hold an address or a service's key."""
    return f"crewroom:count:{sha256(key.encode()).hexdigest()[:32]}"


class SharedCache(OwnCache):
    """Holds JSON and not pickles, so whoever can write to Redis can't run code here."""

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        return _ask(
            lambda redis: bool(redis.set(_name(key), json.dumps(value), px=self._life(timeout), nx=True)),
            lambda: OwnCache.add(self, key, value, timeout),
        )

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        _ask(
            lambda redis: redis.set(_name(key), json.dumps(value), px=self._life(timeout)),
            lambda: OwnCache.set(self, key, value, timeout),
        )

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        return _ask(
            lambda redis: default if (found := redis.get(_name(key))) is None else json.loads(found),
            lambda: OwnCache.get(self, key, default),
        )

    def delete(self, key: str, version: int | None = None) -> bool:
        return _ask(lambda redis: bool(redis.delete(_name(key))), lambda: OwnCache.delete(self, key))

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        """A missing count begins at 0, since Redis may have been wiped, or gone away, after `add`."""

        def shared(redis: Any) -> int:
            steps = redis.pipeline().set(_name(key), 0, px=self._life(DEFAULT_TIMEOUT), nx=True)
            return steps.incrby(_name(key), delta).execute()[1]

        def alone() -> int:
            OwnCache.add(self, key, 0)
            return OwnCache.incr(self, key, delta)

        return _ask(shared, alone)

    def _life(self, timeout: Any) -> int | None:
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        return None if seconds is None else _milliseconds(seconds)


def take_turn(whom: str, seconds: float) -> float:
    """Returns 0 and keeps every process off for that long; or the seconds until it is free."""

    def shared(redis: Any) -> float:
        name = _name(f"pace:{whom}")
        is_taken, left = redis.pipeline().set(name, 1, px=_milliseconds(seconds), nx=True).pttl(name).execute()
        return 0 if is_taken else max(left, 1) / 1000

    return _ask(shared, lambda: 0)


def hold(whom: str, seconds: float) -> None:
    def shared(redis: Any) -> None:
        if redis.pttl(name := _name(f"pace:{whom}")) < _milliseconds(seconds):
            redis.set(name, 1, px=_milliseconds(seconds))

    _ask(shared, lambda: None)


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))
