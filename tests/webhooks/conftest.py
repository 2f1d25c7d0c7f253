from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.webhooks import Hook, Receiver


@pytest.fixture
def receiver(settings):
    with Receiver() as receiver:
        settings.PRIVATE_HOSTS = [receiver.host]
        yield receiver


@pytest.fixture
def hook(admin, issue, receiver):
    return Hook(admin, receiver)


@pytest.fixture
def wait(monkeypatch):
    """Moves Crewroom's clock on. The library checks a signature's time by the real one."""
    now, ahead = timezone.now, []
    monkeypatch.setattr(timezone, "now", lambda: now() + sum(ahead, timedelta()))
    return lambda **time: ahead.append(timedelta(**time))
