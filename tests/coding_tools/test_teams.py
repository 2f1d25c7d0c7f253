"""One team on two kinds of runtime."""

import pytest

from tests.support.installation import wait_for
from tests.support.providers import add_provider
from tests.support.repositories import Remote, Work, project_on
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Mcp, Say, Shell

pytestmark = pytest.mark.coding_tools


@pytest.fixture
def model():
    with ScriptedProvider() as model:
        yield model


@pytest.fixture
def model_api(crew, model):
    """Removed afterwards, or it would be the default runtime of the tests that share this workspace."""
    provider = add_provider(crew.person, model)["id"]
    yield provider
    crew.person.call("DELETE", f"/v1/providers/{provider}")


@pytest.mark.parametrize("tool", ["claude", pytest.param("codex", marks=pytest.mark.repeat)])
def test_a_leader_on_a_model_api_hands_an_issue_to_a_coding_tool_and_reports_back(crew, model, model_api, tool):
    person = crew.person
    one_slot = {"max_concurrent_runs": 1}
    lead = person.post("/v1/agents", name=f"Lead {tool}", runtime=model_api, **one_slot)
    coder = person.post("/v1/agents", name=f"Coder {tool}", runtime=crew.runtimes[tool]["id"], **one_slot)
    team = person.post(
        "/v1/teams",
        name=f"Fixers {tool}",
        leader=lead["id"],
        members=[{"member": coder["id"], "role": "Writes code"}],
        shared={"touched": {"writers": [coder["slug"]], "schema": {"type": "array"}}},
    )
    remote = Remote(crew.installation.folder, {"paging.py": "pages = total // size\n"})
    key = person.new_issue(title="The last page is missing", project=project_on(person, remote.bare))
    model.script(
        Call("hand_off", {"member": coder["slug"], "task": "Round the page count up."}),
        Say("Handed on."),
        Say("The last page is back."),
    )
    crew.model.script(
        Shell("sed -i 's|total // size|-(-total // size)|' paging.py"),
        Mcp("write_shared", {"key": "touched", "value": ["paging.py"], "version": 0}),
        Say("It rounded down."),
    )

    [first] = person.patch(f"/v1/issues/{key}", assignee=team["id"])["runs"]
    wait_for("the summary", lambda: person.comments_by(key, lead), 120)

    assert "Writes code" in model.requests[0].text and "It rounded down." in model.requests[-1].text
    assert all(mark in crew.model.requests[0].text for mark in ("Round the page count up.", "The last page is missing"))
    assert "+pages = -(-total // size)" in Work(person, key).patch()
    assert [comment["body"] for comment in person.all(f"/v1/issues/{key}/comments")] == ["The last page is back."]
    team_run = person.get(f"/v1/team-runs/{person.succeeds(first)['team_run']}")
    assert team_run["outcome"] == "done" and "paging.py" in str(team_run["shared"])
