import pytest
from django.db.backends.base.base import BaseDatabaseWrapper

from tests.input.fence import fence_in
from tests.input.site import METRICS_TOKEN
from tests.support.github.work import unlisted_github
from tests.support.rest import _unlisted_model


@pytest.fixture
def model(monkeypatch, settings):
    """With GitHub, the only outside service. The test fails if the server so much as tries another."""
    model, github = _unlisted_model(), unlisted_github()
    settings.PRIVATE_HOSTS, settings.TOKEN_REQUESTS_A_SECOND = [model.host, github.host], 10**6
    settings.METRICS_TOKEN = METRICS_TOKEN
    # A request's end must not close the connection that holds the test's transaction.
    monkeypatch.setattr(BaseDatabaseWrapper, "close_if_unusable_or_obsolete", lambda _: None)
    monkeypatch.setattr("crewroom.observing.tallies.save_if_possible", lambda: None)  # its thread would wait for it
    refused = fence_in(monkeypatch, model.url, github.url)
    yield model
    assert not refused
