"""People's own assistants, each with a token from the settings page. Claude Code is set up as that page says."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.coding_tools.crew import KEY, RUN_SECONDS, sign_in_with_keys
from tests.support.installation import Person
from tests.support.mcp_client import ACCEPT, LIST, session
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_model.steps import Call, Mcp, Say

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
    env = {"PATH": f"{program.parent}:{os.environ['PATH']}", "HOME": str(tmp_path), "HTTPS_PROXY": model.url}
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
    assert "Connected" in shell("claude mcp list")
    looking = Call("ToolSearch", {"query": "crewroom", "max_results": 30})  # it connects in the background
    model.script(
        looking, Mcp("create_issue", {"title": "Filed by Claude Code", "labels": ["bug"]}), Say("It is filed.")
    )

    said = shell("claude -p 'File the bug' --allowedTools mcp__crewroom")

    [issue] = cleo.all("/v1/issues")
    assert (issue["title"], issue["labels"], issue["creator"]) == ("Filed by Claude Code", ["bug"], cleo.id)
    offered = set(re.findall(r"mcp__crewroom__(\w+)", model.requests[1].text))
    assert {"search_issues", "get_run"} <= offered and not offered & {"run_agent", "apply_agent_manifest"}
    assert "It is filed." in said and issue["key"] in json.dumps(model.requests[-1].body["messages"])


@pytest.mark.repeat
def test_codex_does_too_by_the_manuals_command(installation, shell, model, tmp_path):
    cody = holder_of(installation.person("Cody", "owner", "by-codex"), "issues:write")
    sign_in_with_keys(tmp_path, model.url)
    given = f"export CREWROOM_TOKEN={cody.token} SCRIPTED_KEY={KEY};"
    shell(f"codex mcp add crewroom --url {installation.url}/mcp --bearer-token-env-var CREWROOM_TOKEN")
    model.script(Mcp("create_issue", {"title": "Filed by Codex"}), Say("It is filed."))

    shell(f"{given} codex exec --skip-git-repo-check 'File the bug'")

    assert [issue["title"] for issue in cody.all("/v1/issues")] == ["Filed by Codex"]


def holder_of(person, *scopes):
    """With a token from their settings page."""
    shown = person.submit(f"/w/{person.workspace}/settings/tokens", name="Assistant", scopes=list(scopes)).text
    return Person(person.installation, id=person.id, token=re.search(r"crp_[\w-]+", shown)[0])


async def test_the_official_client_has_what_its_token_allows_and_follows_a_run_to_its_result(installation):
    ada = installation.person("Ava", "owner", "by-client")

    async with session(holder_of(ada, "issues:write")) as client:
        listed = {tool.name: tool.annotations.destructive_hint for tool in (await client.list_tools()).tools}
        made = await client.call_tool("create_issue", {"title": "Export times out", "assignee": "scout"})
        refused = await client.call_tool("run_agent", {"agent": "scout", "input": "export"})
    assert "run_agent" not in listed and (listed["update_issue"], listed["create_issue"]) == (True, False)
    assert "agents:run" in json.loads(made.content[0].text)["refused"][0]
    assert refused.is_error and "lacks the scope agents:run" in refused.content[0].text and not ada.all("/v1/runs")

    async with session(holder_of(ada, "agents:run")) as client:
        started = await client.call_tool("run_agent", {"agent": "scout", "input": "export times out"})
        ended = await client.call_tool("get_run", {"run": json.loads(started.content[0].text)["run"]})
    report = json.loads(ended.content[0].text)
    assert report["status"] == "succeeded" and "Export times out" in report["output"]
    assert holder_of(ada, "daemons:pair").http.post("/mcp", json=LIST, headers=ACCEPT).status_code == 403
