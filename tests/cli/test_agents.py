"""Manifests by command and over MCP, against a real server."""

import json

from tests.cli.test_mcp import session
from tests.support.manifests import EXAMPLE


async def test_a_manifest_goes_round_by_command_and_mcp(running, olive, tmp_path):
    file, login = tmp_path / "agent.yaml", {"CREWROOM_URL": running.url, "CREWROOM_TOKEN": olive.token}

    def agents(*arguments):
        return running.command("agents", *arguments, env=login)

    file.write_text(EXAMPLE.replace("instructions", "instuctions"))
    refused = agents("validate", file)
    assert refused.returncode == 1 and not refused.stdout
    assert refused.stderr == "Line 8, spec.instuctions: There is no such field. Did you mean instructions?\n"
    file.write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert agents("apply", file, "--dry-run").stdout.startswith("Would make supplier-check:\n")
    made = json.loads(agents("apply", file, "--json").stdout)
    assert made["version"] == 1 and made["changes"]
    assert agents("export", "supplier-check", "-o", file).returncode == 0

    async with session(olive) as client:
        result = await client.call_tool("apply_agent_manifest", {"manifest": file.read_text()})

    again = json.loads(result.content[0].text)
    assert (again["id"], again["version"], again["changes"]) == (made["id"], 1, [])
