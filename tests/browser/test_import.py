import json

import pytest
from playwright.sync_api import expect

from tests.browser.team import connected
from tests.support.importing import sample

pytestmark = pytest.mark.browser


def choose(page, content):
    page.locator("[type=file]").set_input_files(
        {"name": "jira.csv", "mimeType": "text/csv", "buffer": content.encode()}
    )


def test_from_a_file_to_issues_with_a_question_and_a_preview_between(team):
    page = team.browser(team.ada, "/issues", timezone_id="Europe/Paris")
    page.get_by_role("link", name="import from Jira").click()
    # Past one part of an upload.
    choose(
        connected(page),
        sample("jira.csv").replace("03/Oct/25", "03/10/25") + " " * 1_100_000 + "\n" + " " * 1_100_000 + "\nNo key\n",
    )

    expect(page.locator(".notice")).to_contain_text("Row 4, Created: “03/10/25 4:45 PM”")
    expect(page.locator("#settings-nav [aria-current]")).to_have_text("Import and export")
    page.get_by_role("button", name="Day first").click()
    expect(page.locator(".figures dd")).to_have_text(["3", "0", "0", "1"])
    expect(page.get_by_text("It has no key.")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("Sample Assignée")
    assert not team.ada.all("/v1/issues")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Paris")
    page.get_by_label("Time zone").fill("America/New_York")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator('[name="timezone"][value="America/New_York"]')).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="See the issues").click()
    expect(page.locator(".issue")).to_have_count(3)
    assert team.ada.get("/v1/issues/SHOP-3")["created_at"] == "2025-10-03T20:45:00Z"

    team.visit(page, "/settings/imports").locator(".row", has_text="Sample Assignée").get_by_role("button").click()
    page.locator("#picker").get_by_role("button", name="Ada").click()
    page.locator("#confirm").get_by_role("button", name="Ada").click()
    expect(page.locator("#unlinked")).not_to_contain_text("Assignée")
    assert team.ada.get("/v1/issues/SHOP-2")["assignee"] == team.ada.id
    with page.expect_download() as download:
        page.get_by_role("link", name="Export", exact=True).click()
    assert len(json.loads(download.value.path().read_text())["issues"]) == 3


def test_a_colleague_in_another_zone_moves_no_time_until_they_choose_to(team):
    def preview(person, zone):
        page = team.browser(person, "/settings/imports", timezone_id=zone)
        choose(connected(page), sample("jira.csv"))
        expect(page.get_by_label("Time zone")).to_have_value("Europe/Paris")
        return page

    def time_after_importing(page):
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_role("link", name="See the issues")).to_be_visible()
        return team.ada.get("/v1/issues/SHOP-3")["created_at"]

    assert time_after_importing(preview(team.ada, "Europe/Paris")) == "2025-10-03T14:45:00Z"
    assert time_after_importing(preview(team.person("Grace", "admin"), "Asia/Tokyo")) == "2025-10-03T14:45:00Z"

    page = preview(team.person("Linus", "admin"), "Asia/Tokyo")
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text("Its times move to the file's, read in Asia/Tokyo.")).to_have_count(3)
    assert time_after_importing(page) == "2025-10-03T07:45:00Z"
