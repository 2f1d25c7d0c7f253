import pytest
from playwright.sync_api import expect

from tests.browser.team import connected
from tests.support.repositories import Remote
from tests.support.shop import order

pytestmark = pytest.mark.browser


def test_a_repository_is_added_a_line_is_commented_on_and_the_branch_is_pushed(team):
    ada, remote = team.ada, Remote(team.installation.folder, {"app.py": "def total():\n    return 1\n"})
    project = ada.post("/v1/projects", name="Shop")["id"]
    page = team.browser(ada, f"/projects/{project}")
    page.get_by_role("button", name="Add a repository").click()
    page.get_by_label("URL or path").fill(str(remote.bare))
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("button", name="shop")).to_be_visible()

    team.visit(page, f"/issues/{(key := ada.new_issue(project=project))}")
    ada.mention(key, team.agent("Coder", "sh"), order("sed -i s/1/2/ app.py"))
    expect(page.locator(".branch-card")).to_contain_text("1 file")
    page.locator(".branch-card").get_by_role("link", name="Review").click()
    page.wait_for_url("**/changes/*")
    expect(connected(page).locator(".ln code .k").first).to_have_text("def")
    page.locator('.ln[data-new="2"]').click(position={"x": 60, "y": 8})
    page.locator(".is-editing textarea").fill(order("sed -i s/2/3/ app.py"))
    page.get_by_role("link", name="1. Coder").click()
    page.wait_for_url("**only=run")
    connected(page).get_by_role("button", name="Send review").click()
    expect(page.get_by_text("Add or cancel the comment that you began")).to_be_visible()
    page.get_by_role("link", name="Add it or cancel it").click()
    expect(page.locator(".is-editing")).to_be_visible()
    for elsewhere, then in [
        (connected(page).get_by_role("button", name="Send review"), "send the review"),
        (page.locator('.ln[data-new="1"]'), "comment on another line"),
    ]:
        elsewhere.click(position={"x": 60, "y": 8})
        expect(page.get_by_text(f"Add this comment or cancel it, then {then}")).to_be_visible()
        expect(page.locator('.ln[data-new="2"] + .is-editing textarea')).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.locator('.ln[data-new="2"] + .line-comment')).to_contain_text("Draft")
    page.get_by_role("button", name="Send review (1)").click()
    page.locator("#dialog").get_by_role("button", name="Send").click()

    expect(page.locator("#dialog")).to_be_hidden()
    for run in ada.all(f"/v1/runs?issue={key}"):
        ada.succeeds(run["id"])
    team.visit(page, f"/issues/{key}")
    expect(page.locator('[data-author="agent"] > .prose')).to_have_count(2)
    page.get_by_role("button", name="Push").click()
    expect(page.locator(".branch-card")).to_contain_text("Pushed")
    assert remote.files(ada.all("/v1/branches")[0]["name"]) == {"app.py": "def total():\n    return 3"}


def test_a_question_shows_live_in_the_review_queue_and_its_answer_resumes_the_run(team):
    page = team.browser(team.ada, "/review")

    run = team.ask_question(team.ada.new_issue(), "By card or by voucher?")
    expect(page.locator("#queue")).to_contain_text("By card or by voucher?")
    page.get_by_placeholder("Your answer").fill("By voucher.")
    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert "By voucher." in team.ada.succeeds(run)["prompt"]


def test_the_budget_is_set_on_the_usage_page_and_an_agents_limits_on_its_form(team):
    agent = team.agent("Coder", "parrot", mcp_servers=[{"name": "shop", "url": "https://shop.example"}])
    page = team.browser(team.ada, "/usage")
    page.get_by_label("Euros a month").fill("12.50")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#figures")).to_contain_text("of €12.50")

    team.visit(page, f"/agents/{agent['id']}/settings")
    page.get_by_label("Euros a run").fill("0.75")
    page.locator('[name="side_effect_policy"][value="deny"]').check()
    page.get_by_label("Names of tools that only read").fill("get_order")
    page.get_by_role("button", name="Save").click()

    page.wait_for_url(f"**/agents/{agent['id']}")
    saved = team.ada.get(f"/v1/agents/{agent['id']}")
    assert (saved["max_cost_eur"], saved["side_effect_policy"]) == (0.75, "deny")
    assert saved["tool_contracts"]["shop.get_order"]["effect"] == "read"
