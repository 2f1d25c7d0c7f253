import pytest

from tests.support.rest import Api


@pytest.fixture
def api(ada):
    return Api.of(ada)
