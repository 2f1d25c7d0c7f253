import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.team import Team, connected
from tests.browser.test_every_page import PHONE, SIDEWAYS
from tests.support.installation import Installation
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Depending, Forever, Say

pytestmark = pytest.mark.browser
SUPPLIERS = ("Menuiserie Lefevre", "Atelier Neon", "Transports Dumas")
REVISED = "Grade the supplier.\nAsk when it is under a year old."
SETTINGS = {
    "instructions": "Grade the supplier.",
    "input_form": [{"name": "supplier", "required": True}, {"name": "order_eur", "type": "number"}],
    "output_schema": {"required": ["grade"], "properties": {"grade": {"enum": ["sign", "ask"]}, "findings": {}}},
    "review_rules": [{"name": "Not a clear yes", "when": 'output.grade != "sign"'}],
    "examples": [{"name": name, "input": {"supplier": name}} for name in SUPPLIERS[:2]],
}


def answer(request):
    if "Propose better instructions" in request.text:
        return Say(json.dumps({"instructions": REVISED, "reasons": ["It signed with a very young company."]}))
    is_young = "Neon" in request.text
    findings = ["Founded four months ago" if is_young else "Active since 1998", "No adverse notice. " * 5]
    grade = "ask" if is_young and "under a year" in request.text else "sign"
    sources = {"grade": ["input"], "findings": ["https://register.example/company"]}
    return Say(json.dumps({"grade": grade, "findings": findings, "_sources": sources}))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def check_on_a_phone(page):
    page.set_viewport_size(PHONE)
    violations = Axe().run(page).response["violations"]
    assert not [found for found in violations if found["impact"] in ("serious", "critical")]
    assert not page.evaluate(SIDEWAYS)


def test_cases_are_entered_tested_and_saved(team):
    agent = team.agent("Supplier check", "sayer", says='{"grade": "sign"}', **SETTINGS)["id"]
    page = team.browser(team.ada, f"/agents/{agent}/tests")

    page.get_by_role("link", name="Start from its examples").click()
    cases = connected(page).get_by_role("group", name="Case")
    press(cases.nth(1), "Expect a value")
    page.keyboard.type("grade")
    cases.nth(1).get_by_label("Expected value").fill("ask")
    press(page, "Add a case")
    cases.nth(3).get_by_label("Order eur").fill("1 200,50")
    press(page, "Run the test")
    expect(cases.nth(3)).to_contain_text("This is required.")
    check_on_a_phone(page)
    page.keyboard.type(SUPPLIERS[2])
    page.keyboard.press("Enter")

    expect(page.locator("#results")).to_contain_text("1 of 3 cases failed.")
    expect(page.locator("#tested-2")).to_contain_text("grade should be “ask”, and is “sign”.")
    expect(page.locator("#results")).to_contain_text("runs on a command, so it can't propose")
    press(page.locator("#tested-2"), "Expect this")
    expect(page.locator("#tested-2 .tag")).to_have_text("Expected")
    check_on_a_phone(page)
    press(page, "Run again")
    expect(page.locator("#results")).to_contain_text("All 3 cases passed.")


@pytest.mark.repeat  # of tests/bench/test_optimising.py, with a model API and a server of its own
def test_a_proposal_is_tried_live_and_activated(tmp_path, new_page):
    with ScriptedProvider() as model, Installation(tmp_path, model.env) as installation:
        team = Team(installation.start(), "acme", new_page)
        runtime = add_provider(team.ada, model)["id"]
        agent = team.ada.post("/v1/agents", name="Supplier check", runtime=runtime, **SETTINGS)["id"]
        grades = zip(SUPPLIERS, ("sign", "ask", "sign"), strict=True)
        cases = [{"input": {"supplier": name}, "expect": {"grade": grade}} for name, grade in grades]
        team.ada.post(f"/v1/agents/{agent}/test-sets", name="Core", cases=cases)
        model.script(Forever(Depending(answer)))
        page = team.browser(team.ada, f"/agents/{agent}/tests")

        press(page, "Run")
        press(page, "Optimise")
        expect(page.locator("#proposal")).to_contain_text("Better on these cases: it mends 1 case.")
        expect(page.locator("#proposal .diff .added")).to_contain_text("under a year old")
        check_on_a_phone(page)
        press(page, "Activate")
        page.wait_for_url("**/versions")

        assert team.ada.get(f"/v1/agents/{agent}")["instructions"] == REVISED
        team.visit(page, f"/agents/{agent}/tests").get_by_role("link", name="Core", exact=True).click()
        connected(page).get_by_label("Against").select_option("Version 1")
        press(page, "Save and run")
        expect(page.locator("#tested-2 .differs")).to_contain_text("grade")
