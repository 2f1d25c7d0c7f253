import pytest

from tests.input.fence import fence_in
from tests.support.rest import _unlisted_model


@pytest.fixture
def model(monkeypatch, settings):
    """The one outside service that there is. The test fails if the server so much as tries another."""
    model = _unlisted_model()
    settings.PRIVATE_HOSTS, settings.TOKEN_REQUESTS_A_SECOND = [model.host], 10**6
    refused = fence_in(monkeypatch, model.url)
    yield model
    assert not refused
