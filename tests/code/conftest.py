import pytest

from tests.support.shared_installation import SharedInstallation
from tests.support.shop import Shop


@pytest.fixture(scope="package")
def installation(tmp_path_factory):
    with SharedInstallation(tmp_path_factory.mktemp("code")) as installation:
        yield installation.start()


@pytest.fixture(scope="package")
def shop(installation):
    """With no sandbox, so that these tests need nothing but git."""
    return Shop(installation, "--sandbox=off")


@pytest.fixture
def own_shop(installation):
    """For a test that stops its daemon."""
    shop = Shop(installation, "--sandbox=off")
    yield shop
    shop.close()
