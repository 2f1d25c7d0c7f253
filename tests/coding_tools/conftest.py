import pytest

from tests.coding_tools.crew import Crew, sign_in_with_keys
from tests.support.installation import Installation
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(scope="package")
def installation(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("coding-tools")) as installation:
        yield installation.start()


@pytest.fixture(scope="package")
def person(installation):
    return installation.person("Ada")


@pytest.fixture(scope="package")
def crew(installation, person):
    """One daemon that found all four tools, each signed in to the scripted model with a made-up key."""
    crew = Crew(installation, person, ScriptedModel(), "keys")
    yield crew.start(sign_in_with_keys(crew.home, crew.model.url))
    crew.close()


@pytest.fixture
def new_crew(installation, tmp_path):
    """A daemon for one test to set up and start."""
    crew = Crew(installation, installation.person(f"Owner{tmp_path.name}"), ScriptedModel(), tmp_path.name)
    yield crew
    crew.close()
