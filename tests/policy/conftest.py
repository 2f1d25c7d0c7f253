import pytest

from tests.policy.cashier import SETTINGS
from tests.support.cast import configure, mention


@pytest.fixture
def start(ada, issue, computer, private_agent):
    """A run of an agent that has the shop, on an issue that only its owner has written in."""

    def start(**settings):
        configure(ada, private_agent, **SETTINGS | settings)
        mention(ada, issue, private_agent)
        return computer.start()

    return start
