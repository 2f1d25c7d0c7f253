"""Single sign-on through a real provider, and two-factor sign-in, as people meet them."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.team import connected
from tests.browser.test_every_page import PHONE, SIDEWAYS
from tests.support.authenticator import App
from tests.support.oidc.real import CLIENT_ID, CLIENT_SECRET, RealProvider
from tests.support.shared_installation import SharedInstallation

pytestmark = pytest.mark.browser


@pytest.fixture
def site(tmp_path):
    (tmp_path / "secret").write_text(CLIENT_SECRET)
    with SharedInstallation(tmp_path) as installation, RealProvider(installation.url) as provider:
        installation.env |= {
            "CREWROOM_OIDC_ISSUER": provider.url,
            "CREWROOM_OIDC_CLIENT_ID": CLIENT_ID,
            "CREWROOM_OIDC_CLIENT_SECRET_FILE": str(tmp_path / "secret"),
            "CREWROOM_OIDC_LABEL": "Acme ID",
        }
        installation.start().provider = provider
        provider.wait_until_ready()
        yield installation


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).click()


def at_provider(page, address):
    page.get_by_label("Address").fill(address)
    press(page, "Let me in")


def sees(page, heading):
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert not page.evaluate(SIDEWAYS)


def sees_soundly(page, heading):
    sees(page, heading)
    violations = Axe().run(page).response["violations"]
    assert not [found for found in violations if found["impact"] in ("serious", "critical")]


def set_up_app(page, sees=sees):
    sees(page, "Set up two-factor sign-in")
    expect(page.get_by_alt_text("QR code")).not_to_have_js_property("naturalWidth", 0)
    app = App(page.locator(".copy code").inner_text())
    page.get_by_label("six digits").fill(app.code())
    press(page, "Turn on")
    sees(page, "Save your recovery codes")
    app.recovery_codes = page.locator(".copy code").inner_text().split()
    press(page, "I have saved them")
    return app


def test_a_team_signs_in_through_a_real_provider_and_comes_to_need_a_second_factor(site, new_page):
    olive, data = site.person("Olive", "owner"), ("--data-dir", site.data)
    owner, invited = new_page(), new_page(viewport=PHONE)
    assert json.loads(site.admin("check-sso", *data, "--json"))["redirect_uri"] == site.provider.redirect_uri

    owner.goto(f"{site.url}/w/acme/settings/members")
    sees(owner, "Sign in to Crewroom")
    press(owner, "Continue with Acme ID")
    press(owner, "Cancel")
    expect(owner.get_by_text("cancelled or refused")).to_be_visible()
    owner.goto(f"{site.url}/w/acme/settings/members")
    press(owner, "Continue with Acme ID")
    at_provider(owner, olive.email)
    owner.wait_for_url("**/settings/members")

    invited.goto(f"{site.url}/sign-in")
    press(invited, "Continue with Acme ID")
    at_provider(invited, "nia@example.com")
    sees(invited, "That didn't work")
    invited.goto(olive.post("/v1/invitations")["link"])
    press(invited, "Join with Acme ID")  # the provider knows her by now
    connected(invited)
    expect(owner.locator("#people")).to_contain_text("nia@example.com")

    press(owner, "Set up your own first")
    app = set_up_app(owner)
    press(connected(owner), "Require it")
    owner.locator("#confirm-yes").click()
    set_up_app(invited)  # her open page is sent there at once
    assert connected(invited).url.endswith("/w/acme/issues")

    owner.context.clear_cookies(name="crewroom_session")
    owner.goto(site.url)
    press(owner, "Continue with Acme ID")
    sees(owner, "Enter your code")
    owner.get_by_label("Code").fill("12345")
    press(owner, "Sign in")
    expect(owner.get_by_text("This code is wrong")).to_be_visible()
    owner.get_by_label("Code").fill(app.code(ahead=30))
    press(owner, "Sign in")
    connected(owner)

    site.admin("reset-two-factor", *data, "--email", "nia@example.com")
    site.provider.stop()
    invited.goto(site.url)
    press(invited, "Continue with Acme ID")
    expect(invited.get_by_text("Signing in with Acme ID failed: it can't be reached")).to_be_visible()
    reset = olive.get("/v1/audit?kind=account.two_factor_reset")["results"]
    assert len(reset) == 1 and CLIENT_SECRET not in site.output() and app.key not in site.output()


@pytest.mark.repeat
def test_someone_with_a_password_connects_the_provider_and_manages_their_second_factor(site, new_page):
    page, olive = new_page(viewport=PHONE, color_scheme="dark"), site.person("Olive", "owner")
    page.goto(olive.post("/v1/invitations")["link"])
    sees_soundly(page, "Join Acme")
    for label, text in (("Your name", "Nia"), ("E-mail", "nia@example.com"), ("Password", "correct horse battery")):
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Join", exact=True).click()
    connected(page).goto(f"{site.url}/w/acme/settings")

    press(page, "Connect Acme ID")
    sees_soundly(page, "Single sign-on")
    press(page, "Connect Acme ID")
    at_provider(page, "n.new@acme.example")
    expect(page.get_by_text("Connected as n.new@acme.example")).to_be_visible()
    page.goto(f"{site.url}/account/confirm?next=/w/acme/settings")
    sees_soundly(page, "Confirm that it's you")
    press(page, "Confirm with Acme ID")
    at_provider(page, "n.new@acme.example")  # though it knows her

    press(page, "Set up two-factor")
    former = set_up_app(page, sees_soundly).recovery_codes
    press(page, "Manage two-factor")
    sees_soundly(page, "Two-factor sign-in")
    press(page, "Make new recovery codes")
    page.locator("#confirm-yes").click()
    renewed = page.locator(".copy code").inner_text().split()
    assert len(renewed) == 10 and not {*renewed} & {*former}

    page.context.clear_cookies()
    page.goto(f"{site.url}/w/acme/settings")
    sees_soundly(page, "Sign in to Crewroom")
    page.get_by_label("E-mail").fill("nia@example.com")
    page.get_by_label("Password").fill("correct horse battery")
    press(page, "Sign in")
    sees_soundly(page, "Enter your code")
    page.get_by_label("Code").fill(renewed[0])
    page.keyboard.press("Enter")
    press(page, "Manage two-factor")
    press(page, "Turn off")
    page.locator("#confirm-yes").click()
    expect(page.get_by_role("link", name="Set up two-factor")).to_be_visible()
