import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.browser.proxy import https_proxy
from tests.browser.team import answers, connected, send

pytestmark = pytest.mark.browser


def fill_account(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("E-mail").fill(f"{name.lower()}@example.com")
    page.get_by_label("Password").fill("correct horse battery")


def make_first_account(page, installation):
    page.goto(installation.printed_link())
    page.get_by_label("Workspace name").fill("Acme")
    fill_account(page, "Ada")
    page.get_by_role("button", name="Continue").click()


def test_from_the_printed_link_to_an_agents_answer_with_no_key(empty_server, new_page):
    page = new_page()
    make_first_account(page, empty_server.start())

    expect(page.get_by_text("No coding tool is connected yet")).to_be_visible()
    page.get_by_role("button", name="Start with Scout").click()
    expect(page.locator("#composer textarea")).to_be_focused()
    page.keyboard.type("is the CSV export timeout known?")
    expect(page.locator(".will-run")).to_contain_text("Scout")
    page.keyboard.press("Control+Enter")

    expect(answers(page)).to_contain_text("not a language model")
    answers(page).get_by_role("link", name="ACM-1").click()
    expect(page.get_by_role("heading", name="CSV export times out on large accounts")).to_be_visible()


def test_a_second_person_pairs_a_daemon_through_a_proxy_and_runs_an_agent_on_it(empty_server, new_page):
    with https_proxy(empty_server) as (public_url, certificate):
        ada, bo = new_page(ignore_https_errors=True), new_page(ignore_https_errors=True)
        make_first_account(ada, empty_server.start("--public-url", public_url))
        ada.get_by_role("link", name="Skip").click()
        ada.get_by_role("link", name="Invite people").click()
        ada.get_by_role("button", name="Make a link").click()
        invitation = ada.locator("#dialog code").inner_text()
        assert invitation.startswith(f"{public_url}/join/")

        bo.goto(invitation)
        fill_account(bo, "Bo")
        bo.get_by_role("button", name="Join").click()
        bo.get_by_role("link", name="Runtimes").click()
        bo.get_by_role("button", name="Connect a computer").click()
        _, *command = shlex.split(bo.locator("#dialog .copy code").inner_text())
        assert public_url in command
        script = 'cat >/dev/null; echo "I reach Crewroom at $CREWROOM_URL"'
        tools = empty_server.command_tools(helper=script)
        empty_server.spawn(*command, "--state-dir", "bo", *tools, env={"SSL_CERT_FILE": str(certificate)})
        expect(bo.locator("#paired")).to_contain_text(re.compile("is paired, and offers helper", re.IGNORECASE))
        bo.get_by_role("button", name="Done").click()

        bo.get_by_role("button", name="Make agent").click()
        expect(bo.get_by_text("@bo-helper").first).to_be_visible()
        connected(bo).keyboard.press("c")
        bo.get_by_label("Title").fill("Try the proxy")
        bo.keyboard.press("Control+Enter")
        bo.wait_for_url(re.compile("/issues/ACM-1"))
        send(connected(bo), "@bo-helper where are you?")

        expect(answers(bo)).to_have_text(f"I reach Crewroom at {public_url}")
        assert all(cookie["secure"] for cookie in bo.context.cookies() if cookie["name"] == "crewroom_session")
