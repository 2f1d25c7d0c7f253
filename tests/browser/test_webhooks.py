import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.team import Team, connected
from tests.browser.test_every_page import PHONE, SIDEWAYS
from tests.support.installation import Installation, free_port, wait_for

pytestmark = [pytest.mark.browser, pytest.mark.repeat]  # it needs a server of its own
MANUAL = Path(__file__).parents[2] / "docs/webhooks.md"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def team(tmp_path, new_page, port):
    with Installation(tmp_path, env={"CREWROOM_PRIVATE_HOSTS": f"127.0.0.1:{port}"}) as installation:
        yield Team(installation.start(), "acme", new_page)


def check(page):
    violations = Axe().run(page).response["violations"]
    assert not [found["id"] for found in violations if found["impact"] in ("serious", "critical")]
    assert not page.evaluate(SIDEWAYS)


def test_from_adding_a_webhook_to_a_delivery_that_the_manuals_receiver_verifies(team, port):
    page = team.browser(team.ada, "/settings/webhooks", viewport=PHONE, reduced_motion="reduce")
    log = page.locator(".delivery")

    page.get_by_role("button", name="Add a webhook").click()
    page.get_by_label("Address").fill("example")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator('[data-error-for="url"]')).to_contain_text("Give a whole address")
    page.get_by_label("Address").fill(f"http://127.0.0.1:{port}/{'long' * 30}")
    page.get_by_label("An issue is changed").uncheck()
    page.get_by_role("button", name="Add", exact=True).click()
    secret = page.locator("#dialog .copy code").inner_text()
    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Send a test").click()
    expect(log).to_contain_text(re.compile(r"Failed.*It can't be reached", re.DOTALL))

    example = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    env = os.environ | {"WEBHOOK_SECRET": secret, "PORT": str(port)}
    receiver = subprocess.Popen([sys.executable, "-c", example], env=env, stdout=subprocess.PIPE, text=True)
    team.installation.processes.append(receiver)
    wait_for("the receiver", lambda: psutil.Process(receiver.pid).net_connections())
    key = team.ada.new_issue(title="Export times out")
    expect(log.first).to_contain_text(re.compile(r"Delivered.*Export times out.*204", re.DOTALL))
    assert receiver.stdout.readline() == f"issue.created {team.url}/issues/{key}\n"
    check(page)

    log.last.click()
    page.wait_for_url("**/deliveries/*")
    connected(page).get_by_role("button", name="Send again").click()
    expect(page.locator(".attempt")).to_contain_text(["It answered 204", "It can't be reached"])
    check(page)
