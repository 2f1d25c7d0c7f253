import re
from urllib.parse import urlsplit

import pytest
from django.test import Client

from crewroom import protocol
from crewroom.actions.credentials import change_password, make_sign_in_link
from crewroom.actions.members import remove_member
from crewroom.api.rate_limits import count_token_request
from tests.support.cast import Computer
from workspace.models import ApiToken, Member, User

PASSWORD = "correct horse battery"
SCRIPT = {"HX-Request": "true"}
FIRST_RUN = {"workspace_name": "Acme", "issue_prefix": "eng", "name": "Ada", "email": "Ada@Example.com"}


def path_of(link):
    return urlsplit(link).path


def signs_in(email, password):
    return Client().post("/sign-in", {"login": email, "password": password}).status_code == 302


def invitation(pages, by, role="member"):
    return re.search(r"/join/[\w-]+", pages(by).submit("/settings/invitations", role=role).content.decode())[0]


def test_reaching_the_port_first_gives_no_account(db, client):
    make_sign_in_link(None)

    assert "open the link that" in client.get("/", follow=True).content.decode()
    assert client.post("/first-run/guess", FIRST_RUN | {"password": PASSWORD}).status_code == 404
    assert not User.objects.exists()


def test_the_first_run_link_survives_a_mistake_and_works_once(db, client):
    link = path_of(make_sign_in_link(None))

    weak = client.post(link, FIRST_RUN | {"password": "short"}, headers=SCRIPT)
    made = client.post(link, FIRST_RUN | {"password": PASSWORD})

    assert list(weak.json()["fields"]) == ["password"]
    assert made.url == "/w/acme/welcome"
    assert Client().get(link).status_code == 404
    assert signs_in("ADA@example.com", PASSWORD)


def test_opening_a_sign_in_link_does_not_use_it_up_but_confirming_does(ada, client):
    link = path_of(make_sign_in_link(ada.member.user))

    assert [client.get(link).status_code for _ in range(2)] == [200, 200]
    assert client.get("/w/acme/issues").status_code == 302
    client.post(link)

    assert client.get("/w/acme/issues").status_code == 200
    assert Client().post(link).status_code == 404


def test_guessing_a_password_is_cut_off(ada):
    change_password(user=ada.member.user, password=PASSWORD)

    assert not any(signs_in("ada@example.com", f"guess {number}") for number in range(5))
    assert not signs_in("ada@example.com", PASSWORD)


def test_other_counts_do_not_crowd_out_that_of_wrong_passwords(ada):
    change_password(user=ada.member.user, password=PASSWORD)
    for _ in range(5):
        signs_in(ada.member.user.email, "wrong")

    for token in range(1000):
        count_token_request(str(token))

    assert not signs_in(ada.member.user.email, PASSWORD)


def test_signing_in_never_leads_to_another_site(ada, client):
    change_password(user=ada.member.user, password=PASSWORD)

    form = {"login": "ada@example.com", "password": PASSWORD, "next": "https://elsewhere.example/"}

    assert client.post("/sign-in", form).url == "/"


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(ada, pages):
    change_password(user=ada.member.user, password=PASSWORD)
    here, elsewhere = pages(ada), pages(ada)

    wrong = here.post("/settings/password", old_password="wrong", password="another long one")
    here.submit("/settings/password", old_password=PASSWORD, password="another long one")

    assert list(wrong.json()["fields"]) == ["old_password"]
    assert (here.get("/issues").status_code, elsewhere.get("/issues").status_code) == (200, 302)
    assert signs_in("ada@example.com", "another long one")


def test_a_link_from_the_terminal_resets_a_forgotten_password(ada, client):
    change_password(user=ada.member.user, password=PASSWORD)
    client.post(path_of(make_sign_in_link(ada.member.user)))

    client.post("/w/acme/settings/password", {"password": "another long one"})

    assert signs_in("ada@example.com", "another long one")


def test_an_invitation_makes_one_account_with_its_role(owner, pages, client):
    link = invitation(pages, owner, role="admin")

    client.post(link, {"name": "Nia", "email": "nia@example.com", "password": PASSWORD})

    assert Member.objects.get(user__email="nia@example.com").role == "admin"
    assert client.get("/w/acme/issues").status_code == 200
    assert Client().get(link).status_code == 404


def test_an_invitation_cannot_take_over_an_existing_account(owner, stranger, pages, client):
    link = invitation(pages, owner)

    refused = client.post(link, {"name": "X", "email": "sam@example.com", "password": PASSWORD}, headers=SCRIPT)
    sam = pages(stranger)
    sam.client.post(link)

    assert list(refused.json()["fields"]) == ["email"]
    assert not signs_in("sam@example.com", PASSWORD)
    assert sam.get("/issues").status_code == 200


def test_a_removed_member_loses_the_pages_at_once(owner, member, pages):
    browser = pages(member)

    remove_member(by=owner, member=member.member)

    assert browser.get("/issues").status_code == 404
    assert "t in a workspace" in browser.client.get("/").content.decode()
    assert browser.client.post("/workspaces/new", {"workspace_name": "Mine"}).status_code == 403


def test_a_token_is_shown_once_and_can_be_revoked(ada, pages):
    browser = pages(ada)
    dialog = browser.submit("/settings/tokens", name="CI", scopes="read").content.decode()
    token = re.search(r"crp_[\w-]+", dialog)[0]
    assert "crewroom login --url http" in dialog

    def works():
        return Client().get("/v1/me", headers={"Authorization": f"Bearer {token}"}).status_code == 200

    assert works()
    assert token not in browser.text("/settings/tokens")
    browser.submit(f"/settings/tokens/{ApiToken.objects.get().pk}/revoke")
    assert not works()


@pytest.mark.parametrize("headers", [{}, {"Origin": "http://elsewhere.example"}])
def test_a_form_from_another_site_is_refused(ada, headers):
    client = Client(enforce_csrf_checks=True)
    client.force_login(ada.member.user)

    assert client.post("/w/acme/issues/new", {"title": "Forged"}, headers=headers).status_code == 403


def test_pages_allow_only_their_own_scripts_and_are_not_cached(ada, pages):
    response = pages(ada).get("/issues")

    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert "no-store" in response.headers["Cache-Control"]


def test_the_welcome_page_leaves_it_to_each_tool_to_say_whether_it_asks(ada, pages):
    Computer(ada, tool=protocol.Tool(name="claude", label="Claude Code", kind="acp", confinement="It never asks."))

    html = pages(ada).text("/welcome")

    assert "Found on laptop" in html and "It never asks." in html and "asks you before" not in html
