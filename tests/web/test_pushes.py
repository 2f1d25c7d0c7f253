"""Pushes between processes, through a real Redis that is paused and replaced."""

import asyncio
import os
from types import SimpleNamespace

import pytest

from crewroom import redis_layer
from crewroom.channel_layer import MISSED
from crewroom.redis_layer import RedisChannelLayer
from tests.support.cluster import RedisServer


@pytest.fixture
def redis(tmp_path):
    server = RedisServer(SimpleNamespace(folder=tmp_path, env=dict(os.environ))).start()
    yield server
    server.kill()


@pytest.mark.repeat
@pytest.mark.services
async def test_a_push_never_waits_for_redis_and_a_lost_one_is_noticed(redis, monkeypatch):
    monkeypatch.setattr(redis_layer, "BEAT_SECONDS", 0.2)
    sender, other = RedisChannelLayer(url=redis.url), RedisChannelLayer(url=redis.url)
    here, there = asyncio.Queue(), asyncio.Queue()
    sender.listen("acme", here.put_nowait)
    other.listen("acme", there.put_nowait)

    async def hear(kind, among=there):
        while (await among.get())["type"] != kind:
            pass

    async with asyncio.timeout(60):
        while there.empty():
            sender.post("acme", {"type": "hello"})
            await asyncio.sleep(0.05)

        redis.pause()
        sender.post("acme", {"type": "while paused"})
        await hear("while paused", here)
        redis.resume()
        await hear("while paused")

        redis.kill()
        redis.start()  # without yielding, so the other can't subscribe again before the push has gone by
        sender.post("acme", {"type": "lost"})
        assert sender._outbox.flush(30)
        await hear(MISSED)

        sender.post("acme", {"type": "afterwards"})
        await hear("afterwards")

        sender.post("acme", {"type": "can't be written down", "value": object()})
        await hear(MISSED)
        sender.post("acme", {"type": "last"})
        await hear("last")
