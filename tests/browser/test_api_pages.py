"""Making a token, and finding one's way in the API's reference."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.installation import Person

pytestmark = pytest.mark.browser


def test_a_person_makes_a_narrow_token_and_looks_up_how_to_use_it(team):
    page = team.browser(team.ada, "/settings/tokens")
    page.get_by_label("Name", exact=True).fill("My assistant")
    page.get_by_label("Expires").select_option("7")
    page.get_by_role("checkbox", name=re.compile("^Write issues")).uncheck()
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("#dialog")).to_contain_text("claude mcp add")
    token = page.locator("#dialog .copy code").first.inner_text()
    page.get_by_role("button", name="Done").click()

    expect(page.locator(".row", has_text="My assistant")).to_contain_text("Expires soon")
    assert Person(team.installation, id=team.ada.id, token=token).get("/v1/me")["scopes"] == ["read"]

    page.get_by_role("link", name="API reference").click()
    page.wait_for_url("**/v1/docs")
    page.keyboard.press("/")
    page.keyboard.type("create issue")
    expect(page.locator("#content")).not_to_contain_text("Scopes")
    page.get_by_role("link", name="Create an issue").click()
    section = page.locator("#post-issues")
    expect(section.get_by_role("heading", name="Create an issue")).to_be_in_viewport()
    section.get_by_text("The saved issue.").click()
    section.get_by_role("link", name="Refused").click()
    expect(page.locator("#type-Refused")).to_be_in_viewport()
