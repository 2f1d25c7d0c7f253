"""What is asked of the provider, and which of its answers are believed. tests/browser has a real one."""

import socket
import time
from dataclasses import replace

import pytest
from django.db import connections
from django.test import Client

from tests.sign_in.conftest import is_in, says, through
from tests.support.marks import repeat
from tests.support.oidc.scripted import key_named

ADA, DISCOVERY = "ada@example.com", "/.well-known/openid-configuration"


def failure(response):
    assert response.status_code == 424 and not is_in(response.client), response.text
    assert "the-clients-secret" not in response.text
    return says(response)


def test_it_asks_with_pkce_state_and_nonce_and_leaves_by_no_redirect(ada, issuer, client, settings):
    issuer.config["authorization_endpoint"] += "?tenant=acme"
    issuer.approve(leaving := client.post("/sso"), ADA)
    first = issuer.asked
    issuer.approve(client.post("/sso"), ADA)

    assert "form-action 'self';" in leaving["Content-Security-Policy"]
    assert (first["code_challenge_method"], first["response_type"], first["tenant"]) == ("S256", "code", "acme")
    assert first["redirect_uri"] == f"{settings.BASE_URL}/sso/callback"
    assert set(first["scope"].split()) == {"openid", "email", "profile"}
    assert all(first[name] != issuer.asked[name] for name in ("state", "nonce", "code_challenge"))


def test_an_answer_works_once_in_time_and_only_in_the_browser_that_asked(ada, issuer, client, clock):
    back, late = (issuer.approve(client.post("/sso"), ADA) for _ in range(2))

    assert Client().get(back).status_code == 400
    assert client.get(back).status_code == 302
    assert client.get(back).status_code == 400
    clock(601)
    assert "has expired" in says(client.get(late))


def test_a_code_from_another_sign_in_is_not_redeemed(ada, issuer, client):
    stolen = issuer.approve(Client().post("/sso"), ADA).partition("&")[0]
    issuer.approve(client.post("/sso"), "mal@example.com")

    assert "gave no token" in failure(client.get(f"{stolen}&state={issuer.asked['state']}"))


def test_an_id_token_with_a_wrong_claim_is_refused(ada, issuer):
    now = int(time.time())
    wrong = [{"iss": "https://other.example"}, {"aud": "other"}, {"aud": ["crewroom", "other"], "azp": "other"}]
    wrong += [
        {"nonce": "other"},
        {"exp": now - 120},
        {"iat": now + 3600},
        {"sub": 7},
        {"sub": "x" * 192},
        {"sub": "\0"},
    ]
    wrong += [{name: None} for name in ("iss", "aud", "nonce", "exp", "iat", "sub")]

    for claims in wrong:
        failure(through(issuer, ADA, **claims))
    assert is_in(through(issuer, ADA, iat=now + 30, aud=["crewroom", "other"], azp="crewroom").client)


def test_an_id_token_must_be_signed_with_a_published_key(ada, issuer):
    right = issuer.signing
    forgeries = [{"key": key_named("other")}, {"headers": {"kid": "two"}}, {"key": None, "algorithm": "none"}]

    for forgery in [*forgeries, {"key": "the-clients-secret" * 2, "algorithm": "HS256"}]:
        issuer.signing = right | forgery
        assert "its ID token" in failure(through(issuer, ADA))
    issuer.signing = right | {"headers": {}}  # a provider with one key needn't name it
    assert is_in(through(issuer, ADA).client)


def test_user_info_fills_in_the_address_but_vouches_for_no_other(ada, issuer):
    issuer.user_info = {"email": "mal@example.com", "email_verified": True}
    assert not is_in(through(issuer, ADA, email_verified=None).client)
    issuer.user_info = {"email": ADA, "email_verified": True, "sub": "another"}
    assert "another person" in failure(through(issuer, None))
    del issuer.user_info["sub"]
    assert is_in(through(issuer, None, email_verified=None, name=None).client)


def test_the_secret_goes_in_the_form_only_if_the_provider_takes_no_other_way(ada, issuer):
    assert is_in(through(issuer, ADA).client) and issuer.used_basic
    issuer.config["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    assert is_in(through(issuer, ADA).client) and not issuer.used_basic


@pytest.mark.parametrize(
    "reply", [(500, b"<h1>Oops"), (200, [1]), *map(repeat, [(200, b"<h1>Hello"), (200, {}), (200, 7), (302, b"")])]
)
def test_a_broken_provider_gives_a_plain_page_at_every_step(ada, issuer, client, reply):
    issuer.replies = {DISCOVERY: reply}
    failure(client.post("/sso"))
    for path in ("/token", "/keys", "/userinfo"):
        issuer.replies = {path: reply}
        assert "Signing in with Acme ID failed" in failure(through(issuer, ADA, name=None))


def test_a_provider_that_is_down_or_silent_gives_a_plain_page(ada, issuer, client, settings):
    back = issuer.approve(client.post("/sso"), ADA)
    settings.SOCIALACCOUNT_REQUESTS_TIMEOUT = 0.05
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        settings.SIGN_ON = replace(issuer.sign_on, issuer=f"http://127.0.0.1:{own.getsockname()[1]}")
        assert "can't be reached" in failure(client.post("/sso"))
        assert "can't be reached" in failure(client.get(back))
        own.listen()
        assert "didn't answer in time" in failure(client.post("/sso"))


@pytest.mark.on_both
@pytest.mark.django_db(transaction=True)
def test_no_database_connection_waits_for_the_provider(ada, issuer, monkeypatch):
    answer, database, held = issuer.answer, connections["default"], []
    monkeypatch.setattr(issuer, "answer", lambda *asked: held.append(database.connection) or answer(*asked))

    assert is_in(through(issuer, ADA).client)
    assert held == [None] * 4  # discovery twice, the token and the keys


def test_a_mistake_in_the_set_up_is_named(ada, issuer, client, settings):
    settings.SIGN_ON = replace(issuer.sign_on, client_secret="mistyped")
    assert "CREWROOM_OIDC_CLIENT_SECRET" in failure(through(issuer, ADA))
    issuer.config["authorization_endpoint"] = "javascript:alert(1)"
    assert "not an HTTPS address" in failure(client.post("/sso"))
    issuer.config["issuer"] += "/other"
    assert "CREWROOM_OIDC_ISSUER" in failure(client.post("/sso"))
    assert "works only at" in says(client.post("/sso", headers={"Origin": "http://localhost:8420"}))


@pytest.mark.parametrize(
    ("error", "told"), [("access_denied", "cancelled or refused"), ("invalid_scope", "invalid_scope"), ("Call 555", "")]
)
def test_a_refusal_is_told_without_the_providers_own_words(ada, issuer, client, error, told):
    issuer.approve(client.post("/sso"), ADA)

    page = client.get(
        "/sso/callback", {"state": issuer.asked["state"], "error": error, "error_description": "Call 555"}
    )

    assert page.status_code in (403, 424) and told in says(page) and "Call 555" not in says(page)


def test_it_never_leads_on_to_another_site(ada, issuer):
    for wish in ("https://elsewhere.example/", "//elsewhere.example", "/\\elsewhere.example", "inbox", "/\n"):
        assert through(issuer, ADA, form={"next": wish}).url == "/"


def test_starting_needs_a_form_of_ours_and_is_rate_limited(issuer, client, settings):
    settings.ACCOUNT_RATE_LIMITS = {"login": "2/m/ip"}

    assert Client(enforce_csrf_checks=True).post("/sso").status_code == 403
    assert [client.post("/sso").status_code for _ in range(3)] == [200, 200, 429]


def test_without_a_provider_there_is_nothing_to_start(ada, client):
    assert [client.post("/sso").status_code, client.get("/sso/callback").status_code] == [404, 404]
    assert "/sso" not in client.get("/sign-in").text
