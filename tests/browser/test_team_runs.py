import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.team import connected, send
from tests.browser.test_every_page import PHONE, SIDEWAYS
from tests.support.shop import order
from tests.support.team_runs import CALLS_TOOLS, RULES

pytestmark = pytest.mark.browser

INTAKE = f"""{CALLS_TOOLS}
hold() {{ until [ -e "$GATE" ]; do sleep 0.05; done; rm "$GATE"; }}
if [ -e "$GATE.sent" ]; then rm "$GATE.sent"; echo "It is settled."; exit; fi
echo "Reading the complaint"; hold
tool refund_request '{{"order": "A-17"}}'; hold; touch "$GATE.sent"
"""
CASHIER = f"""{CALLS_TOOLS}
if [ -e "$GATE.asked" ]; then tool write_shared '{{"key": "orders", "value": ["A-17"]}}'; exit; fi
tool refund_request '{{"order": "B-99"}}'; tool ask_person '{{"question": "With postage?"}}'; touch "$GATE.asked"
"""


def test_a_team_run_is_followed_and_answered_without_a_reload(team):
    scripts = {"Intake": INTAKE, "Cashier": CASHIER, "Fraud check": "true"}
    leader, *others = (team.agent(name, "sh", instructions=order(script))["id"] for name, script in scripts.items())
    team.ada.post("/v1/teams", name="Desk", leader=leader, members=[{"member": each} for each in others], **RULES)
    page = team.browser(team.ada, f"/issues/{team.ada.new_issue()}", viewport={"width": 1280, "height": 420})
    send(page, "@desk please refund ")
    expect(page.locator("[data-team-run]")).to_contain_text("Intake is working")
    page.get_by_role("link", name="Open Desk's run").click()
    expect(connected(page).locator("[data-turn=running]")).to_contain_text("Reading the complaint")

    team.gate.touch()
    message = page.locator(".goes-right [data-arrow]")
    expect(message).to_have_attribute("data-arrow", "message pending")
    message.locator("summary").press("Enter")
    expect(payload := message.locator("pre")).to_be_in_viewport()
    top = payload.bounding_box()["y"]
    team.gate.touch()
    expect(page.locator("#state")).to_contain_text("With postage?")
    expect(message).to_have_attribute("data-arrow", "message delivered")
    expect(message.locator("summary")).to_be_focused()
    assert payload.is_visible() and abs(message.locator("pre").bounding_box()["y"] - top) < 80
    lanes = [head.bounding_box() for head in page.locator(".lane-heads > li").all()]
    line, (start, end) = message.bounding_box(), (lane["x"] + lane["width"] / 2 for lane in lanes[:2])
    assert (line["x"], line["x"] + line["width"]) == pytest.approx((start, end), abs=3)
    expect(page.get_by_role("link", name="1 rejected message")).to_be_visible()
    assert not [found["id"] for found in Axe().run(page).response["violations"]]

    page.set_viewport_size(PHONE)
    send(page, "Yes", "#state")
    expect(page.locator("#summary")).to_have_text("Summary It is settled.")
    expect(page.locator("#shared")).to_contain_text('["A-17"]')
    assert payload.is_visible() and not page.evaluate(SIDEWAYS)

    page.get_by_role("button", name="Run again").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#state")).to_contain_text("Stopped by Ada.")
