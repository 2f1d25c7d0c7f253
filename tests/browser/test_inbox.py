import pytest
from playwright.sync_api import expect

from tests.browser.team import connected

pytestmark = pytest.mark.browser


def test_entries_arrive_live_and_are_read_and_archived_by_keyboard(team):
    milo, page = team.person("Milo"), team.browser(team.ada, "/inbox")
    count, entries = page.locator("#inbox-count"), page.locator(".entry")

    milo.new_issue(title="Yours", assignee=team.ada.id)
    milo.comment(milo.new_issue(title="Mine"), "@ada what do you think?")
    milo.comment(milo.new_issue(title="News"), "@all lunch")
    expect(count).to_have_text("3")
    expect(entries).to_contain_text(["mentioned everyone", "mentioned you: @ada what do", "assigned it to you"])

    page.keyboard.type("je")
    expect(entries).to_have_count(2)
    page.keyboard.press("u")
    expect(count).to_have_text("1")
    page.keyboard.type("j\n")
    expect(connected(page).get_by_role("heading", name="Yours")).to_be_visible()
    expect(count).to_have_text("")
    page.keyboard.type("gi")
    page.get_by_role("link", name="Archived").click()
    expect(entries).to_contain_text(["News"])
