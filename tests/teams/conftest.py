import pytest

from agents.config import Access
from tests.support.cast import make_agent


@pytest.fixture
def hire(ada, computer):
    """Makes agents of these names, which everyone may run."""

    def make(*names, **settings):
        settings = {"runtime": computer.runtime.pk, "access": Access.WORKSPACE} | settings
        return [make_agent(ada, name, **settings) for name in names]

    return make
