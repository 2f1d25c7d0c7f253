import json

import pytest
from playwright.sync_api import expect

from tests.browser.team import Team, connected
from tests.support.drafts import PROCEDURE, built, drafted
from tests.support.installation import Installation
from tests.support.listener import Listener
from tests.support.manifests import manifest
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Say

pytestmark = pytest.mark.browser
PLAN = json.dumps({"plan": "Basic", "eur_a_month": 9})


@pytest.fixture
def model():
    with ScriptedProvider() as model:
        yield model


@pytest.fixture
def site():
    yield (site := Listener())
    site.close()


@pytest.fixture
def team(tmp_path, new_page, model, site):
    hosts = f"{model.host},{site.url.removeprefix('http://')}"
    with Installation(tmp_path, {"CREWROOM_PRIVATE_HOSTS": hosts}) as installation:
        yield Team(installation.start(), "acme", new_page)


def test_each_of_the_five_ways_leads_to_a_finished_run(team, model, site):
    page = team.browser(team.ada, "/agents/new")

    def press(name):
        page.get_by_role("button", name=name).click()

    def start_from(way):
        team.visit(page, "/agents/new").get_by_role("link", name=way).click()

    def runs(answer):
        model.script(Say(answer))
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator('#state [data-run="succeeded"]')).to_be_visible()
        assert page.url.endswith(team.ada.all("/v1/runs")[0]["id"])

    # The builder, with a model that asks too much and names a tool that doesn't exist.
    expect(page.locator("#nothing-connected")).to_contain_text("none is connected")
    press("Read a competitor's pricing page")
    add_provider(team.ada, model)
    expect(page.get_by_label("Runs on")).to_contain_text("Anthropic")
    asks = [Call("ask_person", {"question": f"Question {number}?"}) for number in (1, 2, 3, 4)]
    model.script(
        *(asks[0], Say("I have asked.")),
        *(*asks[1:], Say("I have asked.")),
        *(Say(built(site.url, tools=["web.scrape"])), Say(built(site.url, required_tool_calls=["web.browse"]))),
        *(Call("web_browse", {"url": site.url}), Say(PLAN)),
    )
    page.get_by_role("textbox", name="What should your agent do?").press("Control+Enter")
    expect(page.locator("#questions")).to_contain_text("Question 1?")
    page.get_by_label("Your answer…").fill("By the month.")
    page.get_by_label("Your answer…").press("Control+Enter")
    expect(page.locator("#questions .prose")).to_have_text(["Question 2?", "Question 3?"])
    expect(page.locator('#drafting [data-run="waiting"]')).to_contain_text("Waiting for an answer")
    press("You decide")
    expect(page.locator("#output")).to_contain_text("Basic")
    expect(page.locator("#answers dd")).to_have_text(["By the month.", "You decide.", "You decide."])
    expect(page.locator("#missed-1")).to_contain_text("There is no tool web.scrape")
    expect(page.locator("#made a.tag")).to_have_count(3)
    assert site.requests == ["GET /"] and "you have had your 3" in model.requests[5].text

    start_from("A procedure")
    model.script(Say(drafted()))
    page.get_by_label("Procedure").fill(PROCEDURE)
    press("Draft it")
    page.get_by_label("Name", exact=True).fill("Monday check")
    page.get_by_label("Steps").fill("Open the page.\nNote the dearest plan.")
    assert len(team.ada.all("/v1/agents")) == 2
    press("Create agent")
    page.get_by_label("Pricing page").fill(site.url)
    runs(PLAN)
    assert "You are Monday check" in model.requests[-1].text and "2. Note the dearest plan." in model.requests[-1].text

    start_from("A blank form")
    page.get_by_label("Name", exact=True).fill("Greeter")
    page.get_by_label("Runtime").select_option(label="Anthropic (online)")
    press("Create agent")
    page.get_by_role("link", name="Run", exact=True).click()
    page.get_by_label("What should it do?").fill("Greet Ada")
    runs("Hello, Ada.")

    start_from("A manifest")
    connected(page).get_by_label("Manifest").fill(json.dumps(manifest(instructions="Count the open issues.")))
    press("Preview changes")
    page.get_by_role("button", name="Apply", exact=True).click()
    page.get_by_role("link", name="Run", exact=True).click()
    runs("There are none.")

    start_from("Triager")
    press("Clone")
    page.get_by_role("link", name="Too little to go on").click()
    expect(page.get_by_label("Issue or report")).to_have_value("Search doesn't work any more.")
    runs("Which search, and since when?")

    assert [run["status"] for run in team.ada.all("/v1/runs")] == ["succeeded"] * 7
