import pytest

from tests.coding_tools.crew import Crew, sign_in_with_keys
from tests.support.scripted_model import ScriptedModel
from tests.support.shared_installation import SharedInstallation


@pytest.fixture(scope="package")
def installation(tmp_path_factory):
    with SharedInstallation(
        tmp_path_factory.mktemp("coding-tools"), {"CREWROOM_PRIVATE_HOSTS": "127.0.0.1"}
    ) as installation:
        yield installation.start()


@pytest.fixture(scope="package")
def person(installation):
    return installation.person("Ada", "owner")


@pytest.fixture(scope="package")
def crew(installation, person):
    """One daemon that found all four tools, each signed in to the scripted model with a made-up key."""
    crew = Crew(installation, person, ScriptedModel(), "keys")
    registry = {"npm_config_registry": crew.registry.url}
    yield crew.start(sign_in_with_keys(crew.home, crew.model.url) | registry, *crew.flags)
    crew.close()


@pytest.fixture(scope="package")
def asking_crew(installation):
    """The same where there is no sandbox."""
    crew = Crew(installation, installation.person("Asa"), ScriptedModel(), "asking")
    yield crew.start(sign_in_with_keys(crew.home, crew.model.url), "--sandbox=ask", *crew.flags)
    crew.close()


@pytest.fixture
def new_crew(installation, tmp_path):
    """A daemon for one test to set up and start."""
    crew = Crew(installation, installation.person(f"Owner{tmp_path.name}", "admin"), ScriptedModel(), tmp_path.name)
    yield crew
    crew.close()
