"""The builder on a real coding tool: its question, the retry in its own conversation, and the trial."""

import pytest

from tests.coding_tools.crew import RUN_SECONDS
from tests.support.drafts import built
from tests.support.installation import wait_for
from tests.support.listener import Listener
from tests.support.scripted_model.steps import Mcp, Say

pytestmark = [pytest.mark.coding_tools, pytest.mark.repeat]


def test_it_asks_is_corrected_and_tries_the_agent_with_its_tool(crew, request):
    request.addfinalizer((site := Listener()).close)
    person, good = crew.person, built(site.url, required_tool_calls=["web.browse"])
    crew.model.script(
        *(Mcp("ask_person", {"question": "By the month?"}), Say("I have asked.")),
        *(Say(built(tools=["web.scrape"])), Say(good)),
        *(Mcp("web_browse", {"url": site.url}), Say('{"plan": "Basic"}')),
    )

    started = person.post("/v1/agents/builds", description="Read pricing pages", runtime=crew.runtimes["claude"]["id"])
    path = f"/v1/agents/builds/{started['id']}"

    def at_rest():
        return (build := person.get(path))["status"] not in ("drafting", "trying") and build

    assert wait_for("its question", at_rest, RUN_SECONDS)["questions"] == ["By the month?"]
    person.post(f"{path}/answer", body="ANSWER-MARK")
    build = wait_for("its end", at_rest, RUN_SECONDS)

    assert (build["status"], site.requests) == ("succeeded", ["GET /"]), build["reason"]
    assert person.get(f"/v1/runs/{build['trial']}")["output"] == {"plan": "Basic"}
    assert [r for r in crew.model.requests if "ANSWER-MARK" in r.text and "There is no tool web.scrape" in r.text]
