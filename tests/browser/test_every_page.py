import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.importing import SAMPLES
from tests.support.marks import repeat

pytestmark = pytest.mark.browser
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 760}
SIDEWAYS = "[...document.querySelectorAll('html, .panel, .scroll')].filter(e => e.scrollWidth > e.clientWidth).length"


@pytest.mark.parametrize(("scheme", "size"), [("light", DESKTOP), repeat("dark", PHONE)])
def test_axe_finds_nothing_serious_and_nothing_scrolls_sideways(team, scheme, size):
    ada, long = team.ada, "Unbroken" * 10
    agent = team.agent(long, tool="sayer", says=f"Done: [a link](/)\n\n```python\nprint(1)  # {long * 3}\n```")
    given = {"skills": [{"name": long[:64], "content_md": long}], "context_files": [{"name": long, "content": long}]}
    team.person("Grace", "admin").patch(f"/v1/agents/{agent['id']}", instructions="Changed", **given)
    key = ada.new_issue(title=long * 3, description=f"# Heading\n\n> {long * 2}", assignee=agent["id"], priority="high")
    run = ada.succeeds(ada.all("/v1/runs")[0]["id"])["id"]
    ada.run_in(ada.mention(key, team.agent("Broken", tool="broken"), "and @nobody"))
    chat = ada.post("/v1/chats", agent=agent["id"])["id"]
    ada.succeeds(ada.post(f"/v1/chats/{chat}/messages", body=long * 3)["runs"][0])
    team.ask_permission(key)
    project = ada.post("/v1/projects", name=long * 2, brief=long * 4, lead=agent["id"], triage=True)["id"]
    linked = {"labels": [long, "bug"], "project": project, "due_date": "2020-01-01", "start": False}
    ada.patch(f"/v1/issues/{key}", blocked_by=[ada.new_issue(title=long, parent=key, **linked)], **linked)
    ada.http.post(f"/v1/issues/{key}/attachments?name={long}.txt", content=b"Text")
    ada.post(f"/v1/issues/{key}/comments/{ada.comment(key, '/note - [ ] A task')['id']}/reactions", emoji="👍")
    view = ada.post("/v1/views", name=long, query=f"label={long}&group=label&layout=board")["id"]
    work, _ = team.code(
        f"sed -i s/two/{long * 4}/ app.py; echo 'def f(): return \"a\"  # b' > {long * 2}.py", title=long
    )
    work.review(comments=[{"path": "app.py", "line": 2, "body": long * 2}])
    team.ask_question(work.key, long * 2)
    contract = {"output_type": "report", "output_schema": {}, "review_rules": [{"name": long, "when": "true"}]}
    form = [{"name": kind, "label": long, "type": kind} for kind in ("string", "file", "boolean")]
    said = json.dumps({long: [long * 2], "_sources": {long: [f"https://{long}"]}})
    checker = team.agent("Checker", "sayer", says=said, input_form=form, tools=["web.browse"], **contract)["id"]
    held = ada.run_in(ada.post(f"/v1/agents/{checker}/runs", input={"string": long * 2})["id"], {"in_review"})["id"]
    contracts = [f"agents/{checker}/run", f"agents/{checker}/settings", f"runs/{held}"]
    code = [*contracts, f"changes/{work.branch['tip']}", f"issues/{work.key}", "usage"]
    code += ["skills", f"skills/{ada.all('/v1/skills')[0]['id']}"]
    rules = {"messages": {long[:40]: {"from": agent["slug"], "to": "checker", "description": long}}}
    seats = [{"member": checker, "role": long * 2}]
    desk = ada.post("/v1/teams", name=long, leader=agent["id"], members=seats, **rules)["id"]
    code += [f"teams/{desk}", f"teams/{desk}/settings"]
    job = team.upload((SAMPLES / "jira.csv").read_bytes())
    invitation = ada.post("/v1/invitations")["link"]
    page = team.browser(ada, "/issues", color_scheme=scheme, viewport=size, reduced_motion="reduce")
    faults = []

    def check():
        violations = Axe().run(page).response["violations"]
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        faults.extend((page.url, found["id"], [node["html"] for node in found["nodes"]]) for found in serious)
        faults.extend([(page.url, "scrolls sideways")] * page.evaluate(SIDEWAYS))

    of_agent = [f"agents/{agent['id']}{tab}" for tab in ("", "/skills", "/versions", "/versions/compare", "/chat")]
    of_agent += [f"agents/{agent['id']}/slack", "settings/slack"]
    lists = [
        "issues",
        "my-issues",
        "agents",
        "runs",
        "chats",
        "review",
        "runtimes",
        "welcome",
        "automations/new",
        "agents/new",
        "agents/apply",
        "agents/catalogue/company-check",
        "teams/catalogue/incident-desk",
    ]
    others = ["settings", "settings/members", "settings/tokens", f"runs/{run}", f"chats/{chat}", f"issues/{key}"]
    tracker = ["inbox", "issues?layout=board", "projects", f"projects/{project}", f"views/{view}", "settings/labels"]
    for path in (
        *code,
        *lists,
        *tracker,
        "settings/models",
        "settings/tools",
        "settings/github",
        "settings/webhooks",
        "settings/audit",
        "settings/retention",
        "settings/imports",
        f"settings/imports/{job}",
        *of_agent,
        *others,
    ):
        team.visit(page, f"/{path}")
        check()
    for keys, shown in (
        ("a", "#picker .menu-item"),
        ("c", "#dialog"),
        ("/", "#palette .menu-item"),
        ("?", "#shortcuts"),
    ):
        page.keyboard.press(keys)
        expect(page.locator(shown).first).to_be_visible()
        check()
        page.keyboard.press("Escape")
    page.locator("#composer textarea").press_sequentially("@")
    expect(page.get_by_role("option").first).to_be_visible()
    check()
    page.goto(f"{team.installation.url}/account/two-factor/new")  # test_sign_in.py checks the other such pages
    check()
    page.context.clear_cookies()
    for address in (
        invitation,
        f"{team.installation.url}/sign-in",
        *(f"{team.installation.url}/{path}" for path in ("nowhere", "v1/docs?q=issue", "v1/docs/chats")),
    ):
        page.goto(address)
        check()

    assert not faults
