from base64 import b64decode

import pytest
from playwright.sync_api import expect

from tests.browser.team import answers, connected, send

pytestmark = pytest.mark.browser
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PASTE = """(box, bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_a_comment_is_ticked_edited_reacted_to_and_deleted(team):
    key = team.ada.new_issue(description="- [ ] Safari")
    page, milo = team.browser(team.ada, f"/issues/{key}"), team.browser(team.person("Milo"), f"/issues/{key}")
    send(page, "- [ ] Firefox")

    page.get_by_role("checkbox", name="Safari").check()
    expect(milo.get_by_role("checkbox", name="Safari")).to_be_checked()

    held = []
    page.route("**/comments/*/tick", lambda route: held.append(route))
    page.get_by_role("checkbox", name="Firefox").check()
    milo.get_by_role("button", name="React").click()
    milo.get_by_role("button", name="Rocket").click()
    expect(page.get_by_role("button", name="🚀 1")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Firefox")).to_be_checked()  # though that refresh showed it clear
    held[0].continue_()
    expect(milo.get_by_role("checkbox", name="Firefox")).to_be_checked()
    page.get_by_role("button", name="🚀 1").click()
    expect(milo.get_by_role("button", name="🚀 2")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Edit the comment").click()
    send(page, "Now @scout look", composer=".edit-slot")
    expect(milo.locator(".comment").first).to_contain_text("edited")
    expect(answers(milo)).to_have_count(1)

    page.get_by_role("button", name="Delete").first.click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(milo.locator(".comment")).to_contain_text(["This comment was deleted.", "not a language model"])


def test_a_pasted_image_outlasts_a_reload_and_shows_in_the_comment(team):
    page = team.browser(team.ada, f"/issues/{team.ada.new_issue()}")
    box = page.locator("#composer textarea")

    box.evaluate(PASTE, list(b64decode(DOT)))
    page.wait_for_function("box => box.value", arg=box.element_handle())
    page.reload()
    with connected(page).expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chooser.value.set_files({"name": "a [b].txt", "mimeType": "text/plain", "buffer": b"Notes"})
    page.wait_for_function("box => box.value.includes('txt')", arg=box.element_handle())
    box.press("Control+Enter")

    expect(page.locator(".comment img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator(".files li")).to_have_count(2)
    with page.expect_download() as download:
        page.locator(".comment").get_by_role("link", name="a [b].txt").click()
    assert download.value.path().read_text() == "Notes"


def test_enter_continues_a_list_and_an_empty_item_ends_it(team):
    box = team.browser(team.ada, f"/issues/{team.ada.new_issue()}").locator("#composer textarea")

    box.press_sequentially("- [x] One\nTwo\n\n1. A\nB")

    expect(box).to_have_value("- [x] One\n- [ ] Two\n\n1. A\n2. B")
