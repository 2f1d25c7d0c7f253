import pytest
from playwright.sync_api import expect

from tests.browser.team import answers, send
from tests.support.repositories import project_on

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(1)><b>"


def fill_pair(page, name, value):
    page.keyboard.type(name)
    page.keyboard.press("Tab")
    page.keyboard.type(value)


def test_a_mistake_in_a_new_issue_is_named_at_its_field_and_keeps_the_rest(team):
    page = team.browser(team.ada, "/issues")

    page.keyboard.press("c")
    page.get_by_label("Description").fill("A long description")
    page.keyboard.press("Control+Enter")

    expect(page.locator('[data-error-for="title"]')).to_have_text("This can't be empty.")
    expect(page.get_by_label("Title")).to_be_focused()
    page.keyboard.type("Now with a title")
    expect(page.locator('[data-error-for="title"]')).to_be_empty()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#text")).to_have_text("Now with a title A long description")
    page.keyboard.press("c")
    expect(page.get_by_label("Description")).to_have_value("")


def test_a_mistake_in_an_agent_keeps_all_that_was_typed_and_secrets_never_come_back(team):
    team.agent("First")
    page = team.browser(team.ada, "/agents/new/blank")
    page.get_by_label("Name", exact=True).fill("Builder")
    page.get_by_label("Instructions", exact=True).fill("Be brief.")
    page.get_by_role("button", name="Add a variable").click()
    fill_pair(page, "not valid", "SECRET-MARK")
    page.get_by_role("button", name="Add a server").click()
    fill_pair(page, "docs", "https://docs.example/mcp")
    page.get_by_role("button", name="Add a header").click()
    fill_pair(page, "Authorization", "Bearer SECRET-MARK")

    page.get_by_role("button", name="Create agent").click()
    expect(page.locator('[data-error-for="env"]')).to_be_in_viewport()
    page.locator('[name="env.secret_name"]').fill("VALID")
    page.get_by_role("button", name="Create agent").click()
    page.get_by_role("navigation", name="Agent").get_by_role("link", name="Settings").click()

    expect(page.get_by_label("Instructions", exact=True)).to_have_value("Be brief.")
    assert "SECRET-MARK" not in page.content()
    made = team.ada.all("/v1/agents")[-1]
    assert (made["env"], made["mcp_servers"][0]["headers"]) == (["VALID"], ["Authorization"])
    assert made["availability"] == "online"


def test_leaving_an_agents_unsaved_edits_asks_first_and_saving_them_does_not(team):
    page, asked = team.browser(team.ada, "/agents/new/blank"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.get_by_label("Name", exact=True).click()
    page.keyboard.type("Builder")

    with page.expect_event("dialog"):
        page.get_by_role("link", name="Inbox").click(no_wait_after=True)

    page.get_by_role("button", name="Create agent").click()
    page.get_by_role("navigation", name="Agent").get_by_role("link", name="Settings").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Builder")
    assert asked == ["beforeunload"]


def test_two_people_editing_one_description_get_a_conflict(team):
    key = team.ada.new_issue(description="Before")
    page = team.browser(team.ada, f"/issues/{key}")
    page.keyboard.press("e")
    page.get_by_label("Description").fill("Mine")

    team.ada.patch(f"/v1/issues/{key}", title="Their title", description="Theirs")
    expect(page.locator("#text")).to_contain_text("Theirs")
    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Someone changed the description")).to_be_visible()
    expect(page.get_by_text("Theirs", exact=True)).to_be_visible()
    expect(page.get_by_label("Description")).to_have_value("Mine")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#text")).to_have_text("Their title Mine")


def test_markup_in_names_comments_and_tool_output_stays_text(team):
    agent = team.agent(MARKUP, tool="sayer", says=f"Output {MARKUP}", slug="builder")
    page = team.browser(team.ada, f"/issues/{team.ada.new_issue(title=MARKUP)}")

    page.locator("#composer textarea").press_sequentially("@bu")
    expect(page.get_by_role("option", name="builder")).to_contain_text(MARKUP)
    send(page, f"@builder {MARKUP} ![beacon](http://127.0.0.1:9/x.png)")
    expect(answers(page)).to_have_text(f"Output {MARKUP}")
    page.get_by_role("button", name="Worked for").click()
    expect(page.locator(".transcript pre")).to_have_text(f"Output {MARKUP}")
    expect(page.locator("img")).to_have_count(0)

    team.visit(page, f"/agents/{agent['id']}").get_by_role("button", name="Archive").click()
    expect(page.locator("#confirm")).to_contain_text(f"Archive {MARKUP}?")
    page.locator("#confirm").get_by_role("button", name="Archive").click()
    expect(page.locator(".toast")).to_have_text(f"{MARKUP} is archived.")
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("button", name="Archive")).to_be_visible()  # the same element, still in focus


def test_the_keyboard_reaches_an_issue_and_assigns_it(team):
    team.agent("Builder", tool="parrot")
    team.ada.new_issue(title="Older")
    team.ada.new_issue(title="Newer")
    page = team.browser(team.ada, "/runs")

    page.keyboard.press("Control+k")
    page.keyboard.type("issues")
    page.keyboard.press("Enter")
    expect(page.locator("[data-connected] [data-row-link]")).to_have_count(2)
    page.keyboard.type("jj\n")
    expect(page.locator("[data-connected] h1")).to_have_text("Older")
    page.keyboard.type("abuil\n")
    expect(page.get_by_label("Handoff note")).to_be_focused()
    page.keyboard.type("NOTE-MARK")
    page.keyboard.press("Control+Enter")

    expect(answers(page)).to_contain_text("NOTE-MARK")
    page.go_back()
    expect(page.locator(".issue", has_text="Older")).to_contain_text("Assigned to Builder")


def test_removing_a_repository_asks_first_and_a_member_who_only_reads_it_can_press_any_key(team):
    project = project_on(team.ada, team.installation.folder / "shop.git")
    ada, milo = (team.browser(person, f"/projects/{project}") for person in (team.ada, team.person("Milo")))

    milo.get_by_role("button", name="shop").click()
    milo.get_by_role("button", name="Close").press("Control+Enter")
    ada.get_by_role("button", name="shop").click()
    ada.get_by_role("button", name="Remove").click()
    expect(ada.locator("#confirm")).to_contain_text("Remove shop")
    with ada.expect_navigation():  # Chromium can hang if it is closed in the middle of one
        ada.locator("#confirm-yes").click()

    expect(milo.locator("#about")).to_contain_text("No repository")


def test_a_toast_is_raised_above_an_open_dialog(team):
    page = team.browser(team.ada, "/runtimes")

    page.get_by_role("button", name="Connect a computer").click()
    page.get_by_role("button", name="Copy").click()

    expect(page.locator("#toasts:popover-open .toast")).to_be_visible()
