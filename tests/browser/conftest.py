import shutil
from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.team import Team
from tests.support.installation import Installation
from tests.support.shared_installation import SharedInstallation

expect.set_options(timeout=15_000)
# Chromium reports each refused request; the tests make many on purpose.
EXPECTED_NOISE = ("Failed to load resource", "Response Status Error", "htmx:", "WebSocket connection")


@pytest.fixture(scope="package")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "The browser tests need Chromium on PATH (Debian: apt-get install chromium)."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def new_page(chromium):
    """Each page is another browser. A script error or a breach of the security policy fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not [fault for fault in faults if not fault.startswith(EXPECTED_NOISE)]


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with SharedInstallation(tmp_path_factory.mktemp("browser")) as installation:
        yield installation.start()


@pytest.fixture
def team(server, new_page):
    team = Team(server, f"w{uuid4().hex[:8]}", new_page)
    yield team
    team.close()


@pytest.fixture
def empty_server(tmp_path):
    with Installation(tmp_path, from_nothing=True) as installation:
        yield installation
