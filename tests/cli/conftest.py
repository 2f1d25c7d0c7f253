import pytest

from tests.support.installation import Installation


@pytest.fixture
def installation(tmp_path):
    """Not yet started."""
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    """Shared, since a server is slow to start."""
    with Installation(tmp_path_factory.mktemp("running"), from_nothing=True) as installation:
        yield installation.start("--public-url", "HTTPS://Crew.Example:443/")


@pytest.fixture(scope="package")
def olive(running):
    return running.person("Olive", "owner")
