import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.repeat]


def test_an_admin_sets_a_period_and_finds_that_in_the_audit_log(team):
    ada = team.ada
    page = team.browser(ada, "/settings/retention")
    page.get_by_label("Days to keep them").fill("0")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Give a whole number of days")).to_be_visible()
    page.get_by_label("Days to keep them").fill("30")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#dialog")).to_contain_text("No run is that old yet")
    assert ada.get("/v1/retention")["transcript_days"] is None
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#period")).to_contain_text("kept for 30 days")

    page.get_by_role("link", name="Audit log").click()
    page.get_by_label("Kind").select_option("data")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".audit-entry")).to_contain_text(["changed how long transcripts are kept"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "data.retention_changed" in download.value.path().read_text()
