import re

import pytest
from playwright.sync_api import expect

from tests.browser.team import connected

pytestmark = pytest.mark.browser


def titles(page, group):
    return page.locator(f"#group-{group} .issue-title")


def starting(*words):
    return [re.compile(f"^{word},") for word in words]


def card(page, title):
    return page.locator(".issue", has_text=title)


def pick(page, key, typed):
    page.keyboard.press(key)
    page.keyboard.type(f"{typed}\n")
    expect(page.locator("#picker")).to_be_hidden()


def test_a_card_is_dragged_to_a_column_and_a_place_and_a_second_browser_follows(team):
    for title in ("Third", "Second", "First"):
        team.ada.new_issue(title=title)
    page = team.browser(team.ada, "/issues?layout=board&sort=manual")
    milo = team.browser(team.person("Milo"), "/issues?sort=manual")

    card(page, "Second").drag_to(page.locator("#group-in_progress"))
    expect(titles(milo, "in_progress")).to_have_text(starting("Second"))
    card(page, "Third").drag_to(card(page, "First"), target_position={"x": 40, "y": 4})
    expect(titles(milo, "todo")).to_have_text(starting("Third", "First"))
    card(milo, "First").drag_to(card(milo, "Second"), target_position={"x": 200, "y": 36})

    expect(titles(page, "in_progress")).to_have_text(starting("Second", "First"))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Alt+ArrowDown")
    expect(titles(milo, "in_progress")).to_have_text(starting("First", "Second"))


def test_a_drop_on_an_agent_asks_first_and_goes_back_if_it_is_not_confirmed(team):
    scout = team.ada.all("/v1/agents")[0]["id"]
    team.ada.new_issue(title="Its own", assignee=scout, start=False)
    team.ada.new_issue(title="Loose")
    page = team.browser(team.ada, "/issues?layout=board&group=assignee")

    card(page, "Loose").drag_to(page.locator(f"#group-{scout}"))
    expect(page.locator("[data-starts]")).to_have_text("This starts 1 run.")
    page.keyboard.press("Escape")

    expect(titles(page, "none")).to_have_text(starting("Loose"))
    assert not team.ada.all("/v1/runs")


def test_triage_and_bulk_edit_by_keyboard(team):
    keys = [team.ada.new_issue(title=title) for title in ("Four", "Three", "Two", "One")]
    page = team.browser(team.ada, "/issues?sort=newest")

    page.keyboard.press("j")
    pick(page, "s", "done")
    expect(card(page, "Two").get_by_role("link")).to_be_focused()
    pick(page, "p", "urg")
    pick(page, "d", "2031-03-04")
    pick(page, "b", keys[0])
    expect(card(page, "Two")).to_contain_text(re.compile("Urgent.*Blocked.*Mar 4, 2031", re.DOTALL))
    page.keyboard.press("Shift+J")
    page.keyboard.press("Shift+J")
    expect(page.locator("#selection")).to_contain_text("3 selected")
    pick(page, "l", "Backend")
    expect(page.locator(".issue .mark", has_text="Backend")).to_have_count(3)
    pick(page, "a", "scout")
    expect(page.locator("[data-starts]")).to_have_text("This starts 3 runs. 1 will wait until its blockers are closed.")
    page.keyboard.press("Control+Enter")

    expect(page.locator(".issue", has_text="Assigned to Scout")).to_have_count(3)
    assert len(team.ada.all("/v1/runs")) == 3


def test_filters_live_in_the_address_and_can_be_saved_and_exported(team):
    team.ada.new_issue(title="A bug", labels=["Bug"])
    team.ada.new_issue(title="An idea")
    page = team.browser(team.ada, "/issues")

    pick(page, "f", "label bug")
    page.wait_for_url(re.compile("label=Bug"))
    connected(page).keyboard.press("v")
    page.wait_for_url(re.compile("label=Bug&layout=board"))
    connected(page).keyboard.press("Shift+V")
    page.keyboard.type("save\n")
    page.get_by_label("Name").fill("Bugs")
    page.keyboard.press("Enter")

    expect(page.get_by_role("navigation", name="Workspace").get_by_role("link", name="Bugs")).to_have_attribute(
        "aria-current", "page"
    )
    expect(page.locator(".board .issue-title")).to_have_text(starting("A bug"))
    connected(page).get_by_role("button", name="Display").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    assert re.findall("A bug|An idea", download.value.path().read_text()) == ["A bug"]


def test_the_palette_finds_a_comments_words_and_runs_this_pages_commands(team):
    key = team.ada.new_issue(title="Checkout")
    team.ada.comment(key, "Le café est fermé")
    team.ada.new_issue(title="Other")
    page = team.browser(team.ada, "/runs")

    page.keyboard.press("Control+k")
    page.keyboard.type("CAFE ferm\n")
    expect(page.locator("[data-connected] h1")).to_have_text("Checkout")
    page.keyboard.press("/")
    page.keyboard.type("change prio\n")
    expect(page.get_by_placeholder("Change priority")).to_be_focused()
    page.keyboard.type("high\n")
    expect(page.locator("#priority")).to_have_text("High")
    page.keyboard.type("gp")

    expect(page.get_by_role("heading", name="No projects yet")).to_be_visible()


def test_a_project_is_filled_one_issue_after_another_and_a_duplicate_is_pointed_out(team):
    page = team.browser(team.ada, "/projects")
    page.keyboard.press("n")
    page.get_by_label("Name").fill("Checkout")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("projects/."))

    connected(page).keyboard.press("c")
    for title in ("Export times out", "Dark mode"):
        expect(page.get_by_label("Title")).to_have_value("")
        page.keyboard.type(title)
        page.keyboard.press("Control+Shift+Enter")
    expect(page.get_by_label("Title")).to_have_value("")
    page.keyboard.type("Exporting times out")
    expect(page.locator("#similar a")).to_have_text(re.compile("Export times outLikely duplicate"))
    page.keyboard.press("Escape")

    expect(page.locator(".issue")).to_have_count(2)
    expect(page.locator("#about")).to_contain_text("0 of 2")


def test_j_goes_on_from_where_a_row_was_before_a_change_moved_it(team):
    for title in ("Three", "Two", "One"):
        team.ada.new_issue(title=title)
    page = team.browser(team.ada, "/issues")
    page.keyboard.press("j")

    pick(page, "s", "backlog")
    expect(titles(page, "backlog")).to_have_text(starting("One"))
    pick(page, "p", "low")
    expect(card(page, "One")).to_contain_text("Low")
    page.keyboard.press("j")

    expect(card(page, "Two").get_by_role("link")).to_be_focused()
