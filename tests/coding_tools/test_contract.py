"""A real coding tool under a contract: the catalogue over MCP, the retry in its own conversation, and the review."""

import json

import pytest

from tests.coding_tools.crew import RUN_SECONDS
from tests.support.listener import Listener
from tests.support.marks import repeat
from tests.support.scripted_model.steps import Mcp, Say

pytestmark = pytest.mark.coding_tools


@pytest.mark.parametrize("tool", ["claude", repeat("codex"), repeat("opencode"), repeat("gemini")])
def test_it_uses_the_catalogue_is_retried_and_is_held(crew, tool, request):
    request.addfinalizer((site := Listener()).close)
    thread = crew.thread(
        tool,
        tools=["web.browse"],
        required_tool_calls=["web.browse"],
        output_schema={"type": "object", "required": ["grade"]},
        review_rules=[{"name": "Unsure", "when": "output.grade == 'ask'"}],
    )
    answer = {"grade": "ask", "_sources": {"grade": [f"{site.url}/page"]}}

    thread.mention(Mcp("web_browse", {"url": f"{site.url}/page"}), Say("{}"), Say(json.dumps(answer)))
    run = crew.person.run_in(thread.run, {"in_review"}, RUN_SECONDS)

    assert (run["status"], site.requests, thread.comments()) == ("in_review", ["GET /page"], []), run["reason"]
    assert run["result"]["sources"] == {"grade": [{"name": f"{site.url}/page", "seen": True}]}
    assert "REACHED" in crew.model.requests[-1].text and "is a required property" in crew.model.requests[-1].text
