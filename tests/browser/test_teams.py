import json
import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.team import answers, connected
from tests.support.shop import order

pytestmark = pytest.mark.browser

HAND_OFF = {"name": "hand_off", "arguments": {"member": "writer", "task": "Draft the reply"}}
ROUTE = f"""import os, urllib.request as web
headers = {{"Authorization": "Bearer " + os.environ["CREWROOM_TOKEN"], "Content-Type": "application/json"}}
body = b'{json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": HAND_OFF})}'
web.urlopen(web.Request(os.environ["CREWROOM_URL"] + "/mcp", body, headers | {{"Accept": "application/json"}}))"""


def test_a_team_is_made_on_the_page_and_assigned_and_its_leader_sums_up(team):
    asked = team.gate.with_suffix(".asked")
    script = (
        f"[ -e {asked} ] && echo The writer has drafted it. || {sys.executable} -c {shlex.quote(ROUTE)}; touch {asked}"
    )
    team.agent("Router", "sh", access="workspace")
    team.agent("Writer", "slow")
    key = team.ada.new_issue(title="A customer is waiting", description=order(script))
    page = team.browser(team.ada, "/issues")

    page.keyboard.type("gt")
    page.get_by_role("link", name="Make a team").click()
    errors = []
    page.on("console", lambda said: said.text.startswith("htmx:") and errors.append(said.text))
    connected(page).get_by_label("Name").fill("Support desk")
    members = page.get_by_label("Member", exact=True)
    members.nth(0).select_option("Router (@router)")
    members.nth(1).select_option("Writer (@writer)")
    page.get_by_label("Role").nth(1).fill("Drafts replies")
    expect(page.locator(".seat-warnings")).to_contain_text("Writer's Access is narrower than the leader's")
    page.get_by_role("button", name="Add a member").click()
    expect(members.nth(2)).to_be_focused()
    leads = page.get_by_label("Leader", exact=True)
    leads.nth(2).check()
    members.nth(2).select_option("Ada")
    expect(page.locator("[name=leader]:checked")).to_have_count(0)
    leads.first.check()
    page.get_by_role("button", name="Create team").click()
    expect(page.locator(".seat")).to_contain_text(["Leader", "Drafts replies", "Ada"])
    watching = connected(page)
    assert errors == []

    page = team.visit(page.context.new_page(), f"/issues/{key}")
    page.keyboard.press("a")
    page.keyboard.type("support")
    expect(page.locator("#picker .menu-item")).to_have_count(1)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Assign and start").click()

    expect(watching.locator(".seat", has_text="Drafts replies")).to_contain_text("Working")
    team.gate.touch()
    expect(answers(page)).to_contain_text(["The writer has drafted it."])
    expect(watching.get_by_role("link", name="A customer is waiting")).to_contain_text("Done")
