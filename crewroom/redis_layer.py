"""The channel layer of several processes. Each keeps its own sockets' groups, and hears all others through Redis.

So sockets open, and a process's own pushes arrive, while Redis is away. Redis may drop what it carries: each sender
numbers its messages and repeats its last number, and a process that finds a gap tells its listeners.
"""

import asyncio
import logging
import os
import threading
import time
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from channels_redis.pubsub import RedisPubSubChannelLayer
from redis import RedisError

from crewroom import redis_outage
from crewroom.channel_layer import MISSED, InProcessChannelLayer, Message
from crewroom.outbox import RETRY_SECONDS, Outbox

BEAT_SECONDS = 2
GATHER_SECONDS = 0.03  # while runs stream, since each batch wakes every web server
FORGET_AFTER_SECONDS = 3600
_EVERYONE = "everyone"


def _is_no_outage(record: logging.LogRecord) -> bool:
    """The library would log a traceback for each second of one."""
    return not (record.exc_info and isinstance(record.exc_info[1], RedisError | OSError))


logging.getLogger("channels_redis.pubsub").addFilter(_is_no_outage)


def _is_of_steps(message: Message) -> bool:
    return any(topic.startswith("steps:") for topic in message.get("topics", ()))


class RedisChannelLayer(InProcessChannelLayer):
    def __init__(self, *, url: str, **config: Any) -> None:
        super().__init__(**config)
        host = {"address": url, "socket_timeout": 5, "socket_connect_timeout": 5}
        # Redis's channels take no notice of the database's number.
        self._redis: Any = RedisPubSubChannelLayer(hosts=[host], prefix=f"crewroom{urlsplit(url).path}")
        self._outbox = Outbox[tuple[int, str, Message]]("pushes", self._publish, outage=RedisError, beat=BEAT_SECONDS)
        self._receiving: asyncio.Task[None] | None = None
        self._heard: dict[str, tuple[int, float]] = {}  # each sender's last number, and when
        self._serving_since = 0.0
        self._begin_as_sender()
        os.register_at_fork(after_in_child=self._begin_as_sender)

    def _begin_as_sender(self) -> None:
        self._name, self._numbering, self._posted, self._published = uuid4().hex, threading.Lock(), 0, 0
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # in the outbox's thread

    def post(self, group: str, message: Message) -> None:
        self._post_here(group, message)
        with self._numbering:
            self._posted += 1
            self._outbox.add((self._posted, group, message))

    def _publish(self, items: list[tuple[int, str, Message]]) -> None:
        # Counted even if they are then dropped, so that the next beat shows the gap.
        self._published = last = items[-1][0] if items else self._published
        self._runner.run(self._redis.group_send(_EVERYONE, {"from": self._name, "last": last, "items": items}))
        if items and all(_is_of_steps(message) for _, _, message in items):
            time.sleep(GATHER_SECONDS)

    def _serve(self) -> None:
        if self._loop is not asyncio.get_running_loop():
            super()._serve()
            self._heard, self._serving_since = {}, time.monotonic()
            self._receiving = asyncio.create_task(self._receive())

    async def _receive(self) -> None:
        has_failed = False
        while True:
            try:
                channel = await self._redis.new_channel()
                await self._redis.group_add(_EVERYONE, channel)
                break
            except Exception as error:
                redis_outage.note_failure("listening", error)
                has_failed = True
                await self._redis.flush()
                await asyncio.sleep(RETRY_SECONDS)
        if has_failed:
            redis_outage.note_success("listening")
            self._tell_of_gap()
        while True:  # from here on the library connects again by itself
            self._take(await self._redis.receive(channel))

    def _take(self, batch: Message) -> None:
        if batch["from"] == self._name:
            return
        now, before = time.monotonic(), batch["last"] - len(batch["items"])
        if batch["from"] not in self._heard:
            self._heard = {name: one for name, one in self._heard.items() if now - one[1] < FORGET_AFTER_SECONDS}
        # One that began before this process did has said things that were never meant for it.
        is_just_met = now - self._serving_since < 2 * BEAT_SECONDS
        heard, _ = self._heard.get(batch["from"], (before if is_just_met else 0, now))
        self._heard[batch["from"]] = (max(heard, batch["last"]), now)
        for number, group, message in batch["items"]:
            if number > heard:
                self._post_here(group, message)
        if before > heard:
            self._tell_of_gap()

    def _tell_of_gap(self) -> None:
        for group in self._listeners:
            self._post_here(group, {"type": MISSED})
