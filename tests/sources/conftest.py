import asyncio
import json

import pytest

from crewroom.integrations.catalogue import sources
from crewroom.integrations.gels_avoirs import client as gels_avoirs
from crewroom.integrations.rne import account
from crewroom.integrations.services import pace
from crewroom.integrations.web_browse import client as web_browse
from tests.support.sources import MockSources
from workspace.inputs import parse


class Clock:
    """Its time passes only when someone waits."""

    def __init__(self):
        self.now = 0.0

    async def sleep(self, seconds):
        until = self.now + seconds + 1e-9
        await asyncio.sleep(0.001)
        self.now = max(self.now, until)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(pace, "sleep", clock.sleep)
    for module in (pace, account, gels_avoirs, web_browse):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    yield clock
    pace._pace_of.cache_clear()
    account._session_of.cache_clear()
    gels_avoirs._copies.clear()
    web_browse._kept.clear()


@pytest.fixture
def mock(clock):
    with MockSources() as mock:
        yield mock


@pytest.fixture
def call(mock):
    """Each call is on an event loop of its own."""

    def call(tool, /, keys=None, **arguments):
        source = sources()[tool]
        result = asyncio.run(source.call(keys or mock.keys, parse(source.arguments, arguments)))
        assert b"\\u0000" not in json.dumps(result, ensure_ascii=False).encode()  # so that it can be stored
        return result

    return call
