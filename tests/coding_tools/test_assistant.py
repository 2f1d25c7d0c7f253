"""Claude Code as a person's own assistant, connected by the very command that the tokens page shows."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.coding_tools.crew import KEY, RUN_SECONDS
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_model.steps import Mcp, Say

pytestmark = pytest.mark.coding_tools


@pytest.fixture
def model():
    yield (model := ScriptedModel())
    model.close()


@pytest.fixture
def shell(tmp_path, model):
    """With a home of its own, and the program that Claude Code's adapter brings on its PATH."""
    adapter = shutil.which("claude-agent-acp")
    assert adapter, "Run these tests through tests/support/with-coding-tools."
    program = next(Path(adapter).parents[1].glob("@anthropic-ai/claude-agent-sdk-*/claude"))
    env = {"PATH": f"{program.parent}:{os.defpath}", "HOME": str(tmp_path), "HTTPS_PROXY": model.url}
    env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def run(command):
        pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, shell=True, env=env, cwd=tmp_path, timeout=RUN_SECONDS, **pipes)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_claude_code_creates_an_issue_with_a_persons_token(installation, shell, model):
    cleo = installation.person("Cleo", "owner", "assisted")
    shown = cleo.submit("/w/assisted/settings/tokens", name="Claude Code", scopes="issues:write").text
    shell(html.unescape(re.search(r"claude mcp add[^<]+", shown)[0]))
    model.script(Mcp("create_issue", {"title": "Filed by Claude Code", "labels": ["bug"]}), Say("It is filed."))

    said = shell("claude -p 'File the bug' --allowedTools mcp__crewroom")

    [issue] = cleo.all("/v1/issues")
    assert (issue["title"], issue["labels"], issue["creator"]) == ("Filed by Claude Code", ["bug"], cleo.id)
    offered = {tool["name"].removeprefix("mcp__crewroom__") for tool in model.requests[0].body["tools"]}
    assert {"search_issues", "get_run"} <= offered and not offered & {"run_agent", "apply_agent_manifest"}
    assert "It is filed." in said and issue["key"] in json.dumps(model.requests[-1].body["messages"])
