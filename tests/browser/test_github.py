"""From a token to a closed issue: a real server, daemon and git, beside the GitHub on loopback."""

import httpx2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.team import Team
from tests.browser.test_every_page import PHONE, SIDEWAYS
from tests.support.github.server import TOKEN, GitHub
from tests.support.installation import Installation
from tests.support.repositories import Remote, Work, project_on
from tests.support.shop import order

pytestmark = [pytest.mark.browser, pytest.mark.repeat]  # it needs a server of its own


@pytest.fixture
def github(tmp_path):
    served = GitHub(Remote(tmp_path).bare)
    yield served
    served.close()
    assert not served.faults


@pytest.fixture
def team(github, tmp_path, new_page):
    with Installation(tmp_path, env={"CREWROOM_PRIVATE_HOSTS": github.host}) as installation:
        yield Team(installation.start(), "acme", new_page)


def look(page):
    for size in (PHONE, page.viewport_size):
        page.set_viewport_size(size)
        assert not page.evaluate(SIDEWAYS)
    assert not [found for found in Axe().run(page).response["violations"] if found["impact"] in ("serious", "critical")]


def test_a_pull_request_is_opened_followed_and_merged(team, github):
    ada = team.ada
    work = Work(ada, ada.new_issue(title="Export times out", project=project_on(ada, github.clone_url)))
    page = team.browser(ada, "/settings/github")
    page.get_by_role("button", name="Connect").click()
    page.get_by_label("Token").fill("ghp_mistyped")
    page.keyboard.press("Enter")
    expect(page.locator("#dialog")).to_contain_text("GitHub doesn't know this token")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#dialog .copy")).to_have_count(2)
    hook, secret = page.locator("#dialog .copy code").all_inner_texts()
    page.get_by_role("button", name="Done").click()
    expect(page.locator("#list")).to_contain_text("as acme-bot")
    look(page)

    ada.succeeds(ada.mention(work.key, team.agent("Coder", "sh"), order("sed -i s/two/2/ app.py; echo It streams.")))
    card = team.visit(page, f"/issues/{work.key}").locator(".branch-card")
    card.get_by_role("button", name="Open pull request").click()
    expect(page.get_by_label("Description")).to_have_value("It streams.\nDone.")
    page.keyboard.press("Control+Enter")
    expect(card.get_by_role("link", name=f"#1 {work.key}: Export times out")).to_be_visible()
    [pull] = github.pulls
    assert pull.sha == work.revision(1)["head"]

    def tell(event):
        body, headers = github.delivery(event, pull, secret)
        httpx2.post(hook, content=body, headers=headers | {"Content-Type": "application/json"}, trust_env=False)

    github.check(
        pull.sha, "test (3.12)", "failure", log="FAILED test_export - assert 2 == 'two'\n##[error]Exit code 1."
    )
    github.check(pull.sha, "lint", "success", title="Unbroken" * 20)
    pull.review("grace", "CHANGES_REQUESTED")
    pull.comment("grace", "Spell it out. " + "Unbroken" * 20)
    tell("check-run-completed")
    expect(card).to_contain_text("1 failed, 1 passed")
    for summary in card.locator("summary").all():
        summary.click()
    look(page)
    card.get_by_role("button", name="Send to Coder").click()
    expect(page.locator("#timeline")).to_contain_text("please look at 1 failed check and 1 review comment")
    expect(card.locator(".offer")).to_have_count(0)

    pull.merge()
    card.get_by_role("button", name="Ask GitHub for news").click()
    expect(page.locator("#timeline")).to_contain_text("was merged by grace, which moved it from")
    expect(page.locator("#properties")).to_contain_text("Done")
