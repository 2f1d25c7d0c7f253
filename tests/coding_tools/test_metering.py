"""An address that the computer's owner lets an agent give its model is metered like the owner's own."""

from contextlib import closing

import pytest

from crewroom.daemon.profiles import PROFILES
from tests.coding_tools.crew import sign_in_with_keys
from tests.support.marks import repeat
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_model.steps import Say, Shell

pytestmark = pytest.mark.coding_tools


@pytest.mark.parametrize(
    ("tool", "name", "path", "model", "sandbox"),
    [
        repeat("claude", "ANTHROPIC_BASE_URL", "", "", "off"),
        repeat("gemini", "GOOGLE_GEMINI_BASE_URL", "", "", "off"),
        repeat("gemini", "GOOGLE_GEMINI_BASE_URL", "", "", "on"),
        repeat("opencode", "ANTHROPIC_BASE_URL", "/v1", "anthropic/claude-sonnet-4-5", "on"),
        repeat("opencode", "SCRIPTED_ADDRESS", "/v1", "", "off"),
    ],
)
def test_a_limit_holds_at_an_agents_own_address(new_crew, tool, name, path, model, sandbox):
    keys, command = sign_in_with_keys(new_crew.home, new_crew.model.url), " ".join(PROFILES[tool].command)
    flags = ["--no-detect", f"--acp={tool}={command}", f"--sandbox={sandbox}", f"--allow-env={name}"]
    new_crew.start(keys, *flags, tools=[tool])

    with closing(ScriptedModel()) as own:
        own.script(*(Shell(f"echo {number}") for number in range(20)), Say("Done"))
        run = new_crew.thread(tool, env={name: own.url + path}, model=model, max_tokens=1000).mention().ends()

    assert (run["status"], run["limit"]) == ("failed", "tokens"), run["reason"]
    assert 0 < len(own.requests) < 20
