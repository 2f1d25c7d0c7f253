"""The real tools in their sandbox, on a real repository, with a real MCP server."""

import json
import sys
from contextlib import nullcontext

import pytest

from tests.support.marks import repeat
from tests.support.mcp_shop import SHOP, SHOP_KEY, shop_on_a_port
from tests.support.repositories import Remote, Work, project_on
from tests.support.scripted_model.steps import Mcp, Say, Shell, Write

pytestmark = pytest.mark.coding_tools


@pytest.mark.parametrize("tool", ["claude", "codex", "opencode", repeat("gemini")])
def test_an_issue_becomes_a_commit_a_line_comment_a_second_and_push_reaches_the_remote(crew, tool):
    remote = Remote(crew.installation.folder, {"app.py": "one\n", ".gitignore": "deps\n"})
    thread = crew.thread(tool, project_on(crew.person, remote.bare, setup_command="echo SET-UP-MARK > deps"))
    work = Work(crew.person, thread.key)
    crew.model.script(
        thread.deferred(lambda folder: Write(f"{folder}/fix.py", "wait = 30\n")),
        Shell("cat deps; git status --short --branch"),
        Say("Fixed."),
    )
    thread.earlier_folders = thread.folders()
    [thread.run] = crew.person.patch(f"/v1/issues/{thread.key}", assignee=thread.agent["id"])["runs"]
    thread.succeeds()

    assert "+wait = 30" in work.patch()
    assert all(
        mark in crew.model.requests[-1].text for mark in ("SET-UP-MARK", "?? fix.py", f"## {work.branch['name']}")
    )
    assert not thread.events("permission_asked") and not thread.events("blocked")

    crew.model.script(Shell("sed -i s/30/60/ fix.py"), Say("It is 60 now."))
    thread.run = work.review(comments=[{"path": "fix.py", "line": 1, "body": "REVIEW-MARK"}])
    thread.succeeds()

    assert "REVIEW-MARK" in crew.model.requests[0].text and thread.events("session")[0]["resumed"]
    assert "-wait = 30\n+wait = 60" in work.patch(work.revision(2))
    assert work.push() == ""
    assert remote.head_of(work.branch["name"]) == work.revision(2)["head"]
    assert remote.files(work.branch["name"]) == {"app.py": "one", ".gitignore": "deps", "fix.py": "wait = 60"}


@pytest.mark.parametrize(
    ("tool", "where"),
    [("claude", "remote"), ("codex", "local"), repeat("opencode", "remote"), repeat("gemini", "local")],
)
def test_it_reads_freely_waits_for_an_answer_and_an_approval_and_then_acts_once(crew, tool, where, tmp_path):
    ledger, refund = tmp_path / "ledger", Mcp("refund", {"order": "A-1"}, server="shop")
    with shop_on_a_port(ledger) if where == "remote" else nullcontext() as url:
        local = {
            "command": sys.executable,
            "args": [str(SHOP)],
            "env": {"SHOP_KEY": SHOP_KEY, "SHOP_LEDGER": str(ledger)},
        }
        server = {"name": "shop", **({"url": url, "headers": {"X-Key": SHOP_KEY}} if url else local)}
        marks = {"shop.find": {"effect": "read"}}
        thread = crew.thread(tool, mcp_servers=[server], side_effect_policy="confirm", tool_contracts=marks)
        thread.mention(
            Mcp("find", {"order": "A-1"}, server="shop"),
            refund,
            Mcp("ask_person", {"question": "By card or by voucher?"}),
            Say("I'll wait."),
        )
        assert "By card or by voucher?" in thread.waits()["reason"]
        assert "FOUND A-1 with [secret]" in crew.model.requests[-1].text
        assert SHOP_KEY not in crew.model.requests[-1].text and not ledger.exists()

        assert thread.answer(allow=True)["input"] == {"order": "A-1"}
        first_run = thread.run
        assert thread.reply(refund, Say("Refunded."), text="ANSWER-MARK").run == first_run
        assert thread.succeeds()["output"] == "Refunded."

    assert ledger.read_text() == "A-1\n"
    assert all(mark in crew.model.requests[0].text for mark in ("ANSWER-MARK", "allowed this call", "FOUND A-1"))
    assert [comment["body"] for comment in thread.comments()] == ["By card or by voucher?", "Refunded."]
    uses = crew.person.all(f"/v1/runs/{thread.run}/tool-uses")
    assert [(use["tool"], use["outcome"]) for use in uses] == [
        ("shop.find", "succeeded"),
        ("shop.refund", "held"),
        ("ask_person", "succeeded"),
        ("shop.refund", "succeeded"),
    ]
    assert SHOP_KEY not in json.dumps([uses, thread.events()])
