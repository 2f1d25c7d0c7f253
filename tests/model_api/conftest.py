import pytest

from tests.support.scripted_model.provider import ScriptedProvider


@pytest.fixture
def model(settings):
    with ScriptedProvider() as model:
        settings.PRIVATE_HOSTS = [model.host]
        yield model
