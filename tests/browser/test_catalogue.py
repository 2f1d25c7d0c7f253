import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.repeat]


def test_a_clones_examples_fill_its_form_and_can_be_added_to_and_removed(team):
    page = team.browser(team.ada, "/agents")
    page.get_by_role("link", name="Catalogue").click()
    page.get_by_role("link", name="Company check").click()
    page.get_by_role("button", name="Clone").click()
    page.get_by_role("link", name="By name and postal code").press("Enter")
    expect(page.get_by_label("Postal code")).to_have_value("75009")

    page.get_by_label("Name or SIREN").fill("Michelin")
    page.get_by_role("button", name="Keep as an example").click()
    expect(page.get_by_role("link", name="Michelin")).to_have_attribute("aria-current", "true")
    page.get_by_label("Name or SIREN").press("Enter")
    page.wait_for_url("**/runs/*")
    [run] = team.ada.all("/v1/runs")
    assert run["input"]["company"] == "Michelin"

    team.visit(page, f"/agents/{run['agent']}/settings")
    page.get_by_role("button", name="Remove the example").first.click()
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url(f"**/agents/{run['agent']}")
    kept = [example["name"] for example in team.ada.get(f"/v1/agents/{run['agent']}")["examples"]]
    assert kept == ["By name and postal code", "A name that many share", "Michelin"]
