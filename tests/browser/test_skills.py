import pytest
from playwright.sync_api import expect

from tests.browser.team import connected
from tests.coding_tools.crew import write

pytestmark = pytest.mark.browser
A_FILE = "() => { const held = new DataTransfer(); held.items.add(new File(['sign'], 'scale.md')); return held; }"


def test_a_folder_becomes_a_skill_and_an_agent_is_given_it_and_a_file(team, tmp_path):
    write(tmp_path / "notices/SKILL.md", "---\nname: notices\nallowed-tools: Bash\n---\n# Newest first")
    write(tmp_path / "notices/scripts/é.sh", "#!/bin/sh\n")
    agent = team.ada.post("/v1/agents", name="Checker")["id"]
    page = team.browser(team.ada, "/skills")

    page.get_by_role("button", name="Import").click()
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "notices")
    expect(page.locator(".notice")).to_contain_text("allowed-tools")
    expect(page.get_by_role("button", name="scripts/é.sh")).to_be_visible()
    connected(page).get_by_role("button", name="Give to an agent").click()
    page.get_by_role("button", name="Checker").click()
    page.get_by_role("link", name="Checker").click()
    page.wait_for_url("**/agents/*/skills")
    zone, held = connected(page).locator(".drop-zone"), {"dataTransfer": page.evaluate_handle(A_FILE)}
    for event, marked in (("dragover", 1), ("dragleave", 0), ("dragover", 1), ("drop", 0)):
        zone.dispatch_event(event, held)
        expect(page.locator(".takes-files")).to_have_count(marked)
    page.get_by_role("button", name="scale.md").click()
    page.get_by_label("Content").fill("ask")
    close = page.locator("#dialog").get_by_role("button", name="Close")
    for leave in (lambda: page.keyboard.press("Escape"), close.click, lambda: page.keyboard.press("Control+k")):
        leave()
        page.locator("#confirm").get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Save").click()

    expect(page.locator("#dialog")).to_be_hidden()
    assert team.ada.http.get(f"/v1/agents/{agent}/context-files/scale.md").text == "ask"
    assert [skill["name"] for skill in team.ada.get(f"/v1/agents/{agent}")["skills"]] == ["notices"]
