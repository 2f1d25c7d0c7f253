import pytest

from tests.support.cast import give_repository, mention
from tests.support.github.server import GitHub
from tests.support.github.work import connect_to, opened


@pytest.fixture
def github(settings):
    served = GitHub()
    settings.PRIVATE_HOSTS = [served.host]
    yield served
    served.close()
    assert not served.faults, "A request or a reply isn't as GitHub describes it."


@pytest.fixture
def repository(owner, issue):
    return give_repository(owner, issue)


@pytest.fixture
def connected(github, owner, repository):
    return connect_to(github, owner, repository)


@pytest.fixture
def revision(connected, ada, issue, computer, private_agent):
    mention(ada, issue, private_agent)
    revision = computer.commit(work := computer.start())
    computer.finish(work)
    return revision


@pytest.fixture
def pull(revision, ada, computer, github):
    """Ada's, as GitHub has it."""
    return opened(ada, revision, computer, github)
