import pytest

from agents.manifests.team_export import export_team_yaml
from agents.models import Agent, Team
from crewroom import protocol
from crewroom.actions.catalogue import add_ready_team
from crewroom.actions.copies import NewClone
from crewroom.cli.verify.teams import verify_file
from crewroom.integrations.agent_catalogue.ready_teams import READY_TEAMS
from tests.support.cast import Computer, configure, fresh, give_repository, make_agent, sees
from tests.support.rest import Api

CODING_TOOL = protocol.Tool(name="claude", label="Claude Code", kind="acp")


@pytest.mark.parametrize("entry", READY_TEAMS, ids=lambda entry: entry.slug)
def test_each_verifies_as_it_is_added_even_under_other_slugs(entry, ada):
    for agent, _ in entry.members:
        make_agent(ada, agent.name)
    team = add_ready_team(by=ada, entry=entry, new=NewClone())

    checked, [verified] = verify_file(export_team_yaml(ada, team))

    assert team.leader.slug == f"{entry.declared.spec.leader}-2"
    assert (checked.faults, verified.fault_count) == ([], 0), "\n".join(verified.lines())
    assert [warning for warning in checked.warnings if "names no runtime" not in warning.message] == []
    assert len(verified.scenarios) == len(entry.declared.spec.scenarios) >= 8


def test_the_api_adds_one_on_the_persons_runtime_and_changes_no_agent_that_is_there(ada, admin, member, issue):
    api, own = Api.of(ada), make_agent(ada, "Builder", instructions="Mine")
    make_agent(member, "Reviewer")
    listed = {team["slug"]: team for team in api.get("/v1/catalogue").json()["teams"]}
    waiting = api.post("/v1/teams/from-catalogue", team="code-team").json()
    runtime = Computer(ada, tool=CODING_TOOL).runtime
    give_repository(admin, issue)
    ready = api.post("/v1/teams/from-catalogue", team="code-team").json()

    assert listed["code-team"]["members"] == ["Planner", "Builder", "Reviewer"]
    assert [seat["slug"] for seat in waiting["members"]] == ["planner", "builder-2", "ada-reviewer"]
    assert waiting["delegations"]["review"]["to"] == "ada-reviewer" and fresh(own).config.instructions == "Mine"
    assert len(waiting["to_set_up"]) == 4 and "No project has a repository" in waiting["to_set_up"][-1]
    assert (ready["name"], ready["slug"], ready["to_set_up"]) == ("Code team 2", "code-team-2", [])
    agents = Agent.objects.filter(actor__seats__team=ready["id"])
    assert {(agent.runtime, sees(member, agent)) for agent in agents} == {(runtime, False)}


def test_a_refusal_adds_nothing(ada):
    api, before = Api.of(ada), Agent.objects.count()

    assert "code-team and incident-desk" in api.post("/v1/teams/from-catalogue", team="absent").text
    assert api.post("/v1/teams/from-catalogue", team="code-team", slug=ada.actor.slug).status_code == 400
    assert (Agent.objects.count(), Team.objects.count()) == (before, 0)


def test_the_pages_offer_them_and_say_what_is_left_until_it_is_done(ada, pages):
    browser = pages(ada)
    Computer(ada, tool=CODING_TOOL)
    for entry in READY_TEAMS:
        path = f"/teams/catalogue/{entry.slug}"
        assert path in browser.text("/teams") and path in browser.text("/agents/catalogue")
        assert "run on Claude Code on laptop" in browser.text(path, region="runs-on")

    address = browser.submit("/teams/catalogue/incident-desk").headers["HX-Redirect"].removeprefix(browser.base)

    assert address == f"/teams/{Team.objects.get().pk}"
    assert "3 things to set up" in browser.text(address)
    assert "Operator has only a sample address for deploys" in browser.text(address)
    real = [{"name": "deploys", "url": "https://deploys.example.com/mcp"}]
    configure(ada, Agent.objects.get(actor__slug="operator"), mcp_servers=real)
    assert "Operator has only" not in browser.text(address)
