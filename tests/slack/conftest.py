import pytest

from tests.support.slack.bot import Bot
from tests.support.slack.mock import MockSlack


@pytest.fixture
def slack(settings):
    with MockSlack() as mock:
        settings.SLACK_URL = mock.url
        yield mock


@pytest.fixture
def bot(slack, ada, shared_agent):
    return Bot(slack, ada, shared_agent)


@pytest.fixture
def milo(bot, member):
    """The member's account in Slack, which is linked."""
    return bot.linked(member)
