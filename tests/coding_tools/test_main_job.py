"""Mention an agent, and a real coding tool answers."""

import json

import psutil
import pytest

from tests.coding_tools.crew import KEY, RUN_SECONDS
from tests.daemon.stand_in import processes_in
from tests.support.installation import wait_for
from tests.support.scripted_model.apis import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.scripted_model.steps import Hang, Mcp, Read, Refuse, Say, Shell, Write

pytestmark = pytest.mark.coding_tools
every_tool = pytest.mark.parametrize("tool", ["claude", "codex", "opencode", "gemini"])


@every_tool
def test_it_edits_calls_crewroom_answers_and_resumes(crew, tool):
    thread = crew.thread(tool, instructions="INSTRUCTIONS-MARK")
    thread.mention(
        lambda folder: Write(f"{folder}/notes.txt", "FILE-MARK\n"),
        lambda folder: Read(f"{folder}/notes.txt"),
        Mcp("set_status", {"key": thread.key, "status": "in_review"}),
        Say("FIRST-ANSWER"),
    )

    assert thread.succeeds()["output"] == "FIRST-ANSWER"
    assert (thread.folder / "notes.txt").read_text() == "FILE-MARK\n"
    assert crew.person.get(f"/v1/issues/{thread.key}")["status"] == "in_review"
    assert "INSTRUCTIONS-MARK" in crew.model.requests[0].text
    assert KEY in str(crew.model.requests[0].headers)
    calls = list({call["id"]: call for call in thread.events("tool_call")}.values())
    assert [call["status"] for call in calls] == ["completed"] * 3
    assert "FILE-MARK" in calls[0]["diffs"][0]["new"]
    assert "in_review" in calls[2]["output"]
    tokens = [usage["input_tokens"] for usage in thread.events("usage")]
    assert tokens == ([] if tool == "opencode" else [4 * INPUT_TOKENS])
    first_cost = thread.events("usage")[0]["cost_usd"] if tool == "claude" else None

    thread.reply(Say("SECOND-ANSWER")).succeeds()
    assert [comment["body"] for comment in thread.comments()] == ["FIRST-ANSWER", "SECOND-ANSWER"]
    assert thread.events("session")[0]["resumed"]
    assert "FILE-MARK" in crew.model.requests[0].text  # only the tool's own history has it
    assert "REPLY-MARK" in crew.model.requests[0].text
    assert {event["kind"] for event in thread.events()} == {"started", "session", "message", "usage", "finished"}
    assert "".join(event["text"] for event in thread.events("message")) == "SECOND-ANSWER"
    (usage,) = thread.events("usage")
    assert (usage["input_tokens"], usage["output_tokens"]) == (INPUT_TOKENS, OUTPUT_TOKENS)
    assert 0 < usage["cost_usd"] < first_cost if tool == "claude" else usage["cost_usd"] is None
    assert not processes_in(thread.folder)


@every_tool
def test_cancel_leaves_nothing_alive_and_no_command_line_held_a_secret(crew, tool):
    thread = crew.thread(tool, env={"MY_SETTING": "agents-secret-value"})
    thread.mention(Shell("setsid sleep 600 >/dev/null 2>&1 & touch begun; sleep 601"), Hang())
    thread.answer(allow=True)
    wait_for("the command", (thread.find_folder() / "begun").exists, RUN_SECONDS)
    alive = processes_in(thread.folder)
    secrets = {process.environ().get("CREWROOM_TOKEN") for process in alive} - {None} | {KEY, "agents-secret-value"}
    assert len(secrets) == 3
    assert not [s for s in secrets for p in psutil.process_iter(["cmdline"]) if s in " ".join(p.info["cmdline"] or [])]
    crew.person.post(f"/v1/runs/{thread.run}/cancel")

    assert thread.ends()["status"] == "cancelled"
    wait_for("the daemon's report", lambda: thread.events("finished"))
    assert not processes_in(thread.folder)
    assert not [process for process in alive if process.is_running()]


@every_tool
def test_a_corrupt_conversation_starts_afresh_with_the_thread(crew, tool):
    thread = crew.thread(tool).mention(Say("FIRST-ANSWER"))
    thread.succeeds()
    home = crew.state / "homes" / thread.find_folder().name
    saved = [path for pattern in ("*.jsonl", "*.db*", "*.sqlite*", "session*.json") for path in home.rglob(pattern)]
    assert saved
    for path in saved:
        path.write_bytes(b"\x00{damaged")

    assert thread.reply(Say("SECOND-ANSWER")).succeeds()["output"] == "SECOND-ANSWER"
    assert not thread.events("session")[-1]["resumed"]
    assert all(mark in crew.model.requests[0].text for mark in ("TITLE-MARK", "FIRST-ANSWER", "REPLY-MARK"))


@every_tool
@pytest.mark.parametrize(
    ("refusal", "cause"),
    [(Refuse(401, f"Incorrect API key: {KEY}"), "refused the key"), (Refuse(429, "Rate limit reached"), "rate limit")],
    ids=["bad key", "quota"],
)
def test_a_providers_error_fails_the_run_with_its_cause(crew, tool, refusal, cause):
    thread = crew.thread(tool).mention(refusal)
    run = thread.ends(seconds=90)

    assert run["status"] == "failed"
    assert cause in run["reason"]
    assert not thread.comments()
    assert KEY not in json.dumps([run, thread.events()])


@pytest.mark.parametrize(
    ("tool", "settings", "sent"),
    [
        ("claude", {"model": "sonnet", "default_effort": "low"}, ['"model": "claude-sonnet', '"effort": "low"']),
        (
            "codex",
            {"model": "gpt-6.2-sol", "default_effort": "high", "service_tier": "on"},
            ['"model": "gpt-6.2-sol"', '"effort": "high"', '"service_tier": "priority"'],
        ),
        ("opencode", {"model": "scripted/big"}, ['"model": "big"']),
        ("gemini", {"model": "gemini-3.8-flash"}, ["gemini-3.8-flash"]),
    ],
)
def test_what_the_tool_offers_can_be_chosen_and_outlasts_a_resume(crew, tool, settings, sent):
    assert settings["model"] in [choice["value"] for choice in crew.offer(tool)["model_choices"]]
    thread = crew.thread(tool, **settings)

    for turn in (thread.mention, thread.reply):
        turn(Say("Done")).succeeds()
        request = crew.model.requests[0]
        assert [part for part in sent if part not in request.path + request.text] == []


def test_claude_gets_the_agents_arguments_and_the_folders_instructions(new_crew):
    key = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": new_crew.model.url}
    flags = ["--no-detect", "--acp", "claude=claude-agent-acp", "--allow-arg=--tools=*"]
    thread = new_crew.start(key, *flags, tools=["claude"]).thread("claude", cli_args=["--tools=Write"])
    thread.mention(lambda folder: Write(f"{folder}/CLAUDE.md", "FOLDER-MARK"), Say("Done")).succeeds()
    assert "Bash" not in [tool["name"] for tool in new_crew.model.requests[0].body["tools"]]

    (thread.folder / "CLAUDE.md").write_text("LATER-MARK")
    thread.reply(Say("Done")).succeeds()
    assert "LATER-MARK" in new_crew.model.requests[0].text
