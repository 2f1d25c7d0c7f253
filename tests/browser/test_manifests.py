import pytest
from playwright.sync_api import expect

from tests.support.manifests import EXAMPLE

pytestmark = pytest.mark.browser


def test_a_file_is_mended_previewed_and_applied_and_its_first_version_restored(team):
    page = team.browser(team.ada, "/agents/apply")

    def choose(content):
        page.locator("[type=file]").set_input_files({"name": "a.yaml", "mimeType": "text/yaml", "buffer": content})

    choose("é".encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("not UTF-8")
    choose(EXAMPLE.replace("type: report", "type: reprot").replace("\n", "\r\n").encode("utf-8-sig"))
    page.get_by_role("button", name="Line 15").click()
    page.keyboard.insert_text("  output_type: pdf")
    page.get_by_role("button", name="Preview changes").click()
    page.get_by_role("button", name="Apply", exact=True).click()
    page.get_by_role("link", name="Versions").click()
    for cost in ("0.5", "0.7"):
        team.ada.post("/v1/agents/apply", manifest=EXAMPLE.replace("0.5", cost))
    expect(page.locator("#version-3")).to_be_visible()
    page.get_by_role("link", name="Compare", exact=True).click()
    page.locator("[name=from]").select_option("1")
    expect(page.locator("#comparison .removed")).to_have_text(["- 0.5", "- PDF"])
    page.get_by_role("button", name="Restore version 1").click()
    page.locator("#confirm-yes").click()

    expect(page.locator("#version-4 .added")).to_have_text(["+ 0.5", "+ PDF"])
