"""A team's file by command and over MCP."""

import json

from tests.cli.test_mcp import session
from tests.support.manifests import REFUND_DESK


def test_checking_needs_no_server_and_makes_no_folder(installation, tmp_path):
    file, nowhere = tmp_path / "desk.yaml", {"CREWROOM_DATA_DIR": str(tmp_path / "never"), "DATABASE_URL": "none"}
    file.write_bytes(REFUND_DESK.replace("\n", "\r\n").encode("utf-8-sig"))

    passed = installation.command("teams", "check", file, env=nowhere)
    file.write_text(REFUND_DESK.replace("to: cashier", "to: casheir"))
    failed = installation.command("teams", "check", file, "--json", env=nowhere)

    assert passed.returncode == 0 and passed.stdout.endswith("No faults in refund-desk, and 5 warnings.\n")
    [fault] = json.loads(failed.stdout)["faults"]
    assert (failed.returncode, fault["line"], fault["path"]) == (1, 45, "spec.messages.refund_request.to")
    assert not (tmp_path / "never").exists()


async def test_a_team_goes_round_by_command_and_mcp(running, tmp_path):
    tess, file = running.person("Tess", "member"), tmp_path / "desk.yaml"

    def teams(*arguments):
        return running.command("teams", *arguments, env={"CREWROOM_URL": running.url, "CREWROOM_TOKEN": tess.token})

    file.write_text(REFUND_DESK)
    assert "Would make the team refund-desk:\n" in teams("apply", file, "--dry-run").stdout
    made = json.loads(teams("apply", file, "--json").stdout)
    assert made["teams"][0]["is_new"] and teams("export", "refund-desk", "-o", file).returncode == 0

    async with session(tess) as client:
        result = await client.call_tool("apply_agent_manifest", {"manifest": file.read_text()})

    again = json.loads(result.content[0].text)
    assert (again["id"], len(again["agents"]), again["changes"]) == (made["id"], 3, [])
