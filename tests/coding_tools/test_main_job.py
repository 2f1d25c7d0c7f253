"""Mention an agent, and a real coding tool answers."""

import json
from datetime import UTC, datetime

import psutil
import pytest

from tests.coding_tools.crew import KEY, RUN_SECONDS, every_tool
from tests.daemon.stand_in import processes_in
from tests.support.installation import wait_for
from tests.support.marks import repeat
from tests.support.scripted_model.apis import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.scripted_model.steps import Forever, Hang, Mcp, Read, Refuse, Say, Shell, Write

pytestmark = pytest.mark.coding_tools


def assert_metered(thread, tool):
    run, calls = thread.ends(), len(thread.model.answered)
    assert (run["input_tokens"], run["output_tokens"]) == (calls * INPUT_TOKENS, calls * OUTPUT_TOKENS)
    assert run["cost_eur"] is None if tool == "opencode" else 0 < run["cost_eur"] < 0.02  # its model has no price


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
    assert_metered(thread, tool)

    thread.reply(Say("SECOND-ANSWER")).succeeds()
    assert [comment["body"] for comment in thread.comments()] == ["FIRST-ANSWER", "SECOND-ANSWER"]
    assert thread.events("session")[0]["resumed"]
    assert "FILE-MARK" in crew.model.requests[0].text  # only the tool's own history has it
    assert "REPLY-MARK" in crew.model.requests[0].text
    assert {event["kind"] for event in thread.events()} == {"started", "session", "message", "usage", "finished"}
    assert "".join(event["text"] for event in thread.events("message")) == "SECOND-ANSWER"
    assert_metered(thread, tool)  # this run's calls alone, though the tool's own totals go on
    assert not processes_in(thread.folder)


@every_tool
def test_cancel_leaves_nothing_alive_and_no_command_line_held_a_secret(crew, tool):
    thread = crew.thread(tool, env={"MY_SETTING": "agents-secret-value"})
    thread.mention(Shell("setsid sleep 600 >/dev/null 2>&1 & touch begun; sleep 601"), Hang())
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
    home = crew.state / "homes" / thread.find_folder().name / tool
    saved = [path for pattern in ("*.jsonl", "*.db*", "*.sqlite*", "session*.json") for path in home.rglob(pattern)]
    assert saved
    for path in saved:
        path.write_bytes(b"\x00{damaged")

    assert thread.reply(Say("SECOND-ANSWER")).succeeds()["output"] == "SECOND-ANSWER"
    assert not thread.events("session")[-1]["resumed"]
    assert all(mark in crew.model.requests[0].text for mark in ("TITLE-MARK", "FIRST-ANSWER", "REPLY-MARK"))


@every_tool
def test_a_bad_key_fails_the_run_with_its_cause(crew, tool):
    thread = crew.thread(tool).mention(Refuse(401, f"Incorrect API key: {KEY}"))
    run = thread.ends(seconds=90)

    assert run["status"] == "failed"
    assert "refused the key" in run["reason"]
    assert not thread.comments()
    assert KEY not in json.dumps([run, thread.events()])


@pytest.mark.parametrize("tool", [repeat("claude"), "codex", repeat("opencode"), repeat("gemini")])
def test_a_providers_error_fails_the_run_even_where_the_tool_ends_its_turn_as_usual(crew, tool):
    thread = crew.thread(tool).mention(Shell("true"), Refuse(400, "PROVIDER-MARK"))
    run = thread.ends(seconds=90)

    assert run["status"] == "failed" and "PROVIDER-MARK" in run["reason"]
    assert not thread.comments()


@pytest.mark.parametrize(
    ("tool", "headers"),
    [
        ("claude", {"Retry-After": "7200"}),
        ("codex", {}),
        repeat("opencode", {"Retry-After": "7200"}),
        repeat("gemini", {}),
    ],
)
def test_a_spent_quota_is_waited_for_with_no_process_and_the_same_run_goes_on(crew, tool, headers):
    thread = crew.thread(tool).mention(Refuse(429, "Rate limit reached", headers))
    run = thread.waits()
    seconds = (datetime.fromisoformat(run["resume_at"]) - datetime.now(UTC)).total_seconds()

    assert "quota" in run["reason"] and seconds == pytest.approx(7200 if headers else 120, abs=30)
    assert not thread.comments() and not processes_in(thread.find_folder())
    crew.model.script(Say("At last"))
    assert crew.person.post(f"/v1/runs/{thread.run}/retry")["id"] == thread.run
    assert thread.succeeds()["output"] == "At last"
    assert "please look" in crew.model.requests[0].text


@pytest.mark.parametrize("tool", ["claude", "codex"])
def test_a_model_that_never_stops_is_cut_off_within_one_call_of_its_cap(crew, tool):
    thread = crew.thread(tool, max_cost_eur=0.005).mention(Forever(Shell("true")))
    run = thread.ends()
    totals = [0.9 * usage["cost_usd"] for usage in thread.events("usage")]

    assert (run["status"], run["limit"]) == ("failed", "cost") and "Continue" in run["reason"]
    assert len(totals) == len(crew.model.answered) > 3
    assert totals[-2] < 0.005 <= totals[-1]


@pytest.mark.parametrize(
    ("tool", "settings", "sent"),
    [
        ("claude", {"model": "sonnet", "default_effort": "low"}, ['"model": "claude-sonnet', '"effort": "low"']),
        (
            "codex",
            {"model": "gpt-6.2-sol", "default_effort": "high", "service_tier": "on"},
            ['"model": "gpt-6.2-sol"', '"effort": "high"', '"service_tier": "priority"'],
        ),
        repeat("opencode", {"model": "scripted/big"}, ['"model": "big"']),
        repeat("gemini", {"model": "gemini-3.8-flash"}, ["gemini-3.8-flash"]),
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
