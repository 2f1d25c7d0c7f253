import pytest

from tests.support.cast import mention


@pytest.fixture
def run(ada, issue, shared_agent):
    return mention(ada, issue, shared_agent, "the request")


@pytest.fixture
def work(run, computer):
    return computer.start()
