import json
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.deliverables import hostile, rich

pytestmark = pytest.mark.browser


def test_a_site_is_browsed_and_downloaded_and_no_page_runs_or_fetches_anything(team, tmp_path):
    agent = team.agent(
        "Builder",
        "sayer",
        says=json.dumps(json.loads(rich("site").content_json), ensure_ascii=False),
        output_type="site",
    )
    run = team.ada.succeeds(team.ada.post(f"/v1/agents/{agent['id']}/runs", input="Build it")["id"])
    page = team.browser(team.ada, f"/runs/{run['id']}", viewport={"width": 390, "height": 760})
    preview = page.frame_locator("[data-preview]")

    expect(page.locator("[data-preview]")).to_have_css("height", "532px")  # fitted, up to 70% of the window
    preview.get_by_role("link", name="every supplier").click()
    expect(preview.get_by_role("heading", level=1)).to_have_text("Fournisseurs agréés")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "supplier-review.zip"

    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    page.get_by_role("link", name="Fournisseurs agréés").click()
    expect(page.get_by_role("img", name="Orders by country")).to_be_visible()
    assert not [
        each["id"] for each in Axe().run(page).response["violations"] if each["impact"] in ("serious", "critical")
    ]

    requested = []
    page.route("http*://**/*", lambda route: (requested.append(route.request.url), route.abort()))
    for type in ("report", "dashboard", "slides"):
        (file := tmp_path / f"{type}.html").write_text(hostile(type).preview())
        page.goto(file.as_uri())
        assert page.title().startswith("=HYPERLINK") and page.evaluate("document.documentElement.scrollWidth") == 390
    assert not requested
