import pytest
from playwright.sync_api import expect

from tests.policy.cashier import GUARD, SETTINGS

pytestmark = [pytest.mark.browser, pytest.mark.repeat]


def test_a_policy_and_what_a_tool_attests_are_set_on_the_page(team):
    marks = {"shop.find_return": {"effect": "read"}}
    agent = team.ada.post("/v1/agents", name="Cashier", mcp_servers=SETTINGS["mcp_servers"], tool_contracts=marks)
    page = team.browser(team.ada, f"/agents/{agent['id']}/settings")

    page.get_by_label("Only what a rule allows").check()
    for kind, tool, when in (("never", "shop.refund", GUARD), ("allow", "shop.*", "")):
        page.get_by_role("button", name="Add a policy rule").click()
        row = page.locator(".policy-row").last
        row.get_by_label("Kind of rule").select_option(kind)
        row.get_by_label("Tool").fill(tool)
        row.get_by_label("When").fill(when)
    page.get_by_role("button", name="Save").click()
    expect(page.locator('[data-error-for="policy"]')).to_contain_text("shop.find_return attests nothing")
    page.get_by_role("button", name="Add a tool").click()
    page.get_by_label("Tool that vouches").fill("shop.find_return")
    page.get_by_label("Fields that it attests").fill("order")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text(f"never: shop.refund when {GUARD}")).to_be_visible()
    saved = team.ada.get(f"/v1/agents/{agent['id']}")
    assert saved["policy"] == {"default": "deny", "allow": ["shop.*"], **SETTINGS["policy"]}
    assert saved["tool_contracts"] == {"shop.find_return": {"effect": "read", "attests": "order"}}
