import pytest
from playwright.sync_api import expect

from tests.browser.team import answers, send

pytestmark = pytest.mark.browser


def test_a_failed_run_says_why_and_can_be_retried(team):
    agent = team.agent("Builder", tool="broken")
    page = team.browser(team.ada, f"/issues/{team.ada.new_issue()}")

    send(page, "@Builder REQUEST-MARK")
    expect(page.locator('[data-run="failed"] .run-reason')).to_contain_text("disk is full")
    team.ada.patch(f"/v1/agents/{agent['id']}", runtime=team.runtimes["parrot"]["id"])
    page.get_by_role("button", name="Retry").click()

    expect(answers(page)).to_contain_text("REQUEST-MARK")


def test_an_unticked_agent_does_not_run(team):
    team.agent("Builder", tool="parrot")
    key = team.ada.new_issue()
    page = team.browser(team.ada, f"/issues/{key}")

    page.locator("#composer textarea").fill("@builder @scout look")
    page.get_by_role("checkbox", name="Scout").uncheck()
    page.locator("#composer textarea").press_sequentially(" and @nobody")
    expect(page.locator(".will-run")).to_contain_text("called @nobody")
    page.keyboard.press("Control+Enter")

    expect(answers(page)).to_contain_text("You are Builder")
    expect(page.get_by_text("Didn't run")).to_contain_text("@nobody")
    assert len(team.ada.all(f"/v1/runs?issue={key}")) == 1


def test_a_loop_stops_with_one_notice_and_a_person_lets_it_go_on(team):
    team.agent("Ping", tool="sayer", says="@pong yours")
    team.agent("Pong", tool="sayer", says="@ping yours")
    page = team.browser(team.ada, f"/issues/{team.ada.new_issue()}")

    send(page, "@ping begin")
    expect(page.get_by_role("button", name="Go on")).to_have_count(1)
    expect(answers(page)).to_have_count(6)
    page.get_by_role("button", name="Go on").click()

    expect(answers(page)).to_have_count(12)
    expect(page.get_by_role("button", name="Go on")).to_have_count(1)


def test_a_starter_fills_the_editor_and_a_chat_remembers(team):
    agent = team.agent("Builder", tool="parrot", chat_starters=["STARTER-MARK"])
    page = team.browser(team.ada, f"/agents/{agent['id']}/chat")

    page.get_by_role("button", name="STARTER-MARK").click()
    expect(page.locator("#composer textarea")).to_have_value("STARTER-MARK")
    assert not team.ada.all("/v1/chats")
    page.keyboard.press("Control+Enter")
    expect(answers(page)).to_have_count(1)
    send(page, "And then?")

    expect(answers(page).nth(1)).to_contain_text("STARTER-MARK")


def test_a_phone_shows_a_long_issues_properties_whole_and_reaches_the_settings(team):
    key = team.ada.new_issue(description="Text\n\n" * 60)
    page = team.browser(team.ada, f"/issues/{key}", viewport={"width": 390, "height": 760})
    expect(page.locator("#priority")).to_be_in_viewport(ratio=0.95)

    team.visit(page, "/settings").get_by_role("button", name="All settings").click()
    page.get_by_role("link", name="Labels").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Labels")


def test_a_request_is_allowed_from_a_phone(team):
    page = team.browser(team.ada, "/issues", viewport={"width": 390, "height": 760}, is_mobile=True, has_touch=True)
    team.ask_permission()

    page.get_by_role("button", name="Menu").tap()
    page.get_by_role("link", name="Review queue 1").tap()
    expect(page.locator(".arguments")).to_contain_text("make deploy")
    page.get_by_role("button", name="Allow once").tap()

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    team.ada.succeeds(team.ada.all("/v1/runs")[0]["id"])
