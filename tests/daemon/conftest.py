import pytest

from tests.daemon.stand_in import StandIn


@pytest.fixture
def server(tmp_path):
    server = StandIn(tmp_path)
    yield server
    server.close()
    assert "Traceback" not in server.log()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """For tests that can share one daemon."""
    server = StandIn(tmp_path_factory.mktemp("daemon"))
    yield server
    server.close()
    assert "Traceback" not in server.log()
