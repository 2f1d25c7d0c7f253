import pytest

from crewroom import protocol
from tests.support.cast import Computer
from tests.support.rest import Api


@pytest.fixture
def computer(ada):
    return Computer(ada, tool=protocol.Tool(name="claude", label="Claude Code", kind="acp"))


@pytest.fixture
def api(ada):
    return Api.of(ada)


@pytest.fixture
def build(api, computer):
    """Its address."""
    return f"/v1/agents/builds/{api.post('/v1/agents/builds', description='Read pricing pages').json()['id']}"
