"""Someone has the tool itself, but not its adapter."""

import json
import os
import shutil
from pathlib import Path

import pytest

from crewroom.daemon.profiles import PROFILES
from tests.coding_tools.crew import sign_in_with_keys
from tests.support.installation import wait_for
from tests.support.marks import repeat
from tests.support.scripted_model.steps import Say

pytestmark = pytest.mark.coding_tools

NETWORK = ("PROXY", "CA_CERTS", "SSL_CERT", "NPM_CONFIG")


@pytest.mark.parametrize("tool", ["claude", repeat("codex")])
def test_one_confirmation_installs_the_pinned_adapter(new_crew, tmp_path, tool):
    node = Path(shutil.which("node"))
    for program in (node, shutil.which("npm")):
        (tmp_path / Path(program).name).symlink_to(program)
    (tmp_path / tool).symlink_to(shutil.which("false"))  # only its presence matters: the adapter brings its own
    # npm needs this computer's way to its registry; the tool is given the scripted model's address.
    network = {name: value for name, value in os.environ.items() if any(part in name.upper() for part in NETWORK)}
    npm = {"npm_config_cache": str(Path.home() / ".npm"), "npm_config_userconfig": str(Path.home() / ".npmrc")}
    env = {"PATH": f"{tmp_path}:{os.defpath}", "HTTPS_PROXY": "", **npm, **network}
    crew = new_crew.start(env | sign_in_with_keys(new_crew.home, new_crew.model.url), tools=[])

    def runtime():
        return next((found for found in crew.person.all("/v1/runtimes") if found["tool"] == tool), None)

    assert wait_for("the runtime", runtime)["state"] == "needs_adapter"
    crew.person.submit(f"/w/acme/runtimes/{runtime()['id']}/install-adapter")
    wait_for("the installation to begin", lambda: runtime()["state"] == "installing")
    wait_for("the installation to end", lambda: runtime()["state"] != "installing", 240)

    assert runtime()["state"] == "ready", runtime()["detail"]
    name, _, version = PROFILES[tool].adapter.rpartition("@")
    installed = crew.state / "adapters" / tool / "node_modules" / name / "package.json"
    assert json.loads(installed.read_text())["version"] == version
    crew.runtimes[tool] = crew.offer(tool)
    assert crew.thread(tool).mention(Say("Installed")).succeeds()["output"] == "Installed"
