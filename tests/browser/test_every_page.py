import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 760}
SIDEWAYS = "[...document.querySelectorAll('html, .panel, .scroll')].filter(e => e.scrollWidth > e.clientWidth).length"


@pytest.mark.parametrize(("scheme", "size"), [("light", DESKTOP), ("dark", DESKTOP), ("light", PHONE)])
def test_axe_finds_nothing_serious_and_nothing_scrolls_sideways(team, scheme, size):
    ada, long = team.ada, "Unbroken" * 10
    agent = team.agent(long, tool="sayer", says=f"Done: [a link](/)\n\n```python\nprint(1)  # {long * 3}\n```")
    team.person("Grace", "admin").patch(f"/v1/agents/{agent['id']}", instructions="Changed")
    key = ada.new_issue(title=long * 3, description=f"# Heading\n\n> {long * 2}", assignee=agent["id"], priority="high")
    run = ada.succeeds(ada.all("/v1/runs")[0]["id"])["id"]
    ada.run_in(ada.mention(key, team.agent("Broken", tool="broken"), "and @nobody"))
    chat = ada.post("/v1/chats", agent=agent["id"])["id"]
    ada.succeeds(ada.post(f"/v1/chats/{chat}/messages", body=long * 3)["runs"][0])
    team.ask_permission(key)
    invitation = ada.post("/v1/invitations")["link"]
    page = team.browser(ada, "/issues", color_scheme=scheme, viewport=size, reduced_motion="reduce")
    faults = []

    def check():
        violations = Axe().run(page).response["violations"]
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        faults.extend((page.url, found["id"], [node["html"] for node in found["nodes"]]) for found in serious)
        faults.extend([(page.url, "scrolls sideways")] * page.evaluate(SIDEWAYS))

    of_agent = [f"agents/{agent['id']}{tab}" for tab in ("", "/settings", "/versions", "/chat")]
    lists = ["issues", "my-issues", "agents", "runs", "chats", "review", "runtimes", "welcome", "agents/new"]
    others = ["settings", "settings/members", "settings/tokens", f"runs/{run}", f"chats/{chat}", f"issues/{key}"]
    for path in (*lists, *of_agent, *others):
        team.visit(page, f"/{path}")
        check()
    for keys, shown in (("a", "#assignee-menu"), ("c", "#dialog"), ("/", "#palette .menu-item"), ("?", "#shortcuts")):
        page.keyboard.press(keys)
        expect(page.locator(shown).first).to_be_visible()
        check()
        page.keyboard.press("Escape")
    page.locator("#composer textarea").press_sequentially("@")
    expect(page.get_by_role("option").first).to_be_visible()
    check()
    page.context.clear_cookies()
    for address in (invitation, f"{team.installation.url}/sign-in", f"{team.installation.url}/nowhere"):
        page.goto(address)
        check()

    assert not faults
