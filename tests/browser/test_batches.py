import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.team import connected
from tests.browser.test_every_page import SIDEWAYS

pytestmark = pytest.mark.browser
FORM = [
    {"name": "siren", "label": "SIREN", "required": True},
    {"name": "due", "type": "date"},
    {"name": "urgency", "type": "enum", "options": ["normal", "rush"]},
]
SHEET = "Suppliers;;\nCompany no;Due;Owner\n005520135;03/02/2027;Lefèvre\n\n5,5E+13;;Roux\n356000000;;Petit\n"


def upload(page, content):
    page.locator("[data-sheet] input").set_input_files({"name": "list.csv", "mimeType": "text/csv", "buffer": content})


def check(page):
    found = [
        (v["id"], v["nodes"]) for v in Axe().run(page).response["violations"] if v["impact"] in ("serious", "critical")
    ]
    assert not found and not page.evaluate(SIDEWAYS)


def test_a_sheet_is_mapped_and_run_and_as_a_campaign_shows_what_changed(team):
    schema = {"type": "object", "properties": {"grade": {"type": "string"}}}
    agent = team.agent("Checker", "sayer", says='{"grade": "sign"}', input_form=FORM, output_schema=schema)["id"]
    page = team.browser(team.ada, f"/agents/{agent}/batches")
    upload(page, SHEET.encode("cp1252"))
    expect(page.get_by_text("is not UTF-8")).to_be_visible()
    check(page)

    upload(page, SHEET.encode())
    page.get_by_label("SIREN", exact=True).select_option("Company no")
    expect(page.locator("#faults")).to_contain_text("Row 3, column B")
    page.get_by_label("Order of dates").select_option("day_first")
    expect(page.locator("#preview")).to_contain_text("2027-02-03")
    page.locator("#fixed-urgency").fill("Rush")
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_contain_text("rush")
    check(page)
    page.get_by_role("button", name="Run 2 rows").click()
    expect(page.get_by_role("alert").filter(has_text="shortened a long number")).to_be_visible()
    page.get_by_label("Leave out 1 faulty row").check()
    page.get_by_role("button", name="Run 2 rows").click()
    expect(page.get_by_role("heading", name="2 of 2 rows")).to_be_visible()
    expect(page.locator("#row-3")).to_contain_text("005520135 · 2027-02-03 · rush")
    expect(page.locator("#row-3 .short-result")).to_have_text("grade sign")
    check(page)
    page.get_by_role("button", name="Results").click()
    with page.expect_download() as download:
        page.get_by_text("CSV", exact=True).click()
    assert '"005520135";"03/02/2027";"Lefèvre";"Succeeded";"";"sign"' in download.value.path().read_text()

    upload(team.visit(page, f"/agents/{agent}/batches"), b"SIREN\n005520135")
    page.get_by_role("button", name="Make a campaign").click()
    page.get_by_label("Most runs in an hour").fill("7200")
    check(page)
    page.get_by_role("button", name="Start the campaign").click()
    expect(page.get_by_role("heading", name="The baseline is taken")).to_be_visible()
    team.ada.patch(f"/v1/agents/{agent}", env={"WORDS": '{"tenqr": "qrpyvar"}'})
    connected(page).get_by_role("button", name="Add a target").click()
    page.get_by_label("SIREN", exact=True).fill("356000000")
    page.keyboard.press("Enter")
    expect(page.locator("#target-3")).to_contain_text("No result yet")
    page.get_by_role("button", name="Run now").click()
    expect(page.get_by_role("heading", name="1 target changed")).to_be_visible()
    expect(page.locator("#latest ins")).to_have_text("decline")
    check(page)
    team.visit(page, "/inbox").get_by_text("grade: sign → decline").click()
    expect(page.locator("#row-2 del")).to_have_text("sign")
