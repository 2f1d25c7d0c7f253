import pytest
from django.db import connections

from agents.models import Provider, Runtime
from agents.providers import Connection, ProviderChanges
from tests.support.cast import make_agent, mention, reason
from tests.support.providers import settings_of
from tests.support.rest import Api, body_of
from tests.support.scripted_model.provider import KEY, ScriptedProvider


@pytest.mark.parametrize(
    ("kind", "typed", "used"),
    [
        ("anthropic", "", "https://api.anthropic.com"),
        ("anthropic", "https://Gateway.example/claude/v1/messages", "https://gateway.example/claude"),
        ("openai", " https://api.openai.com/v1/ ", "https://api.openai.com/v1"),
        ("openai_compatible", "http://localhost:11434", "http://localhost:11434/v1"),
        ("openai_compatible", "https://router.example/api/v1/chat/completions", "https://router.example/api/v1"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(kind, typed, used):
    connection = Connection(kind).with_changes(ProviderChanges(base_url=typed, api_key=f" {KEY}\n"))

    assert (connection.base_url, connection.api_key) == (used, KEY)


def test_the_connection_test_names_the_cause_and_saves_nothing(owner, model, settings):
    api = Api.of(owner)

    def fault(**changes):
        reply = api.post("/v1/providers", **settings_of(model, "openai_compatible", **changes))
        assert reply.status_code == 400 and "wrong-key-value" not in reply.text
        [(field, message)] = reply.json()["error"]["fields"].items()
        return f"{field}: {message}"

    assert fault(api_key="wrong-key-value").startswith(f"api_key: {model.host} refused the key")
    assert fault(default_model="absent").startswith(f"default_model: {model.host} has no model absent")
    assert "/elsewhere/models answered 404" in fault(base_url=f"{model.url}/elsewhere", default_model="")
    assert "doesn't speak HTTPS" in fault(base_url=f"https://{model.host}")
    assert "Leave out any password" in fault(base_url=f"http://ada:wrong-key-value@{model.host}")
    assert "begins with https://" in fault(base_url=model.host)
    assert fault(input_price_usd=0) == "output_price_usd: Give both prices, or neither."
    model.routes["GET /v1/models"] = lambda _: (200, {"data": None})
    assert "lists no model" in fault(default_model="")
    model.close()
    assert "Nothing answers at" in fault()
    settings.PRIVATE_HOSTS = []
    assert f"CREWROOM_PRIVATE_HOSTS={model.host} " in fault()
    assert not Runtime.objects.filter(kind="model_api").exists()


def test_a_providers_life(owner, member, issue, model, pages, settings):
    api, browser = Api.of(owner), pages(owner)
    assert Api.of(member).post("/v1/providers", **settings_of(model, "openai")).status_code == 403
    assert pages(member).get("/settings/models").status_code == 403

    toast = browser.toast("/settings/models/new", **settings_of(model, "openai", default_model="", name=""))
    second = api.post("/v1/providers", **settings_of(model, "openai_compatible", name="Local")).json()
    first = api.all("/v1/providers")[0]
    path, page = f"/v1/providers/{first['id']}", f"/settings/models/{first['id']}"
    assert toast == "Connected: gpt-5.2 answered." and (first["is_default"], second["is_default"]) == (True, False)
    assert "gpt-4.1" in first["models"] and "text-embedding-3-small" not in first["models"]
    assert (
        Api.of(member).get(path).status_code == 404 and KEY not in Provider.objects.get(pk=first["id"]).sealed_secrets
    )
    assert "already a provider called local" in api.patch(path, name="local").text

    agent = make_agent(member, "Helper", runtime=first["id"], model="gpt-4.1", default_effort="low")
    run = mention(member, issue, agent)
    browser.submit(page, name="Main", api_key="", base_url=first["base_url"], default_model="gpt-4.1")
    assert Provider.objects.get(pk=first["id"]).unseal() == Connection("openai", first["base_url"], KEY, "gpt-4.1")
    everywhere = [browser.text(it) for it in ("/settings/models", page, "/runtimes", "/welcome", "/agents/new")]
    assert all("Main" in html for html in everywhere)
    assert KEY not in "".join([*everywhere, *(body_of(api.get(it)) for it in (path, "/v1/runtimes", "/v1/export"))])

    with ScriptedProvider() as other:
        settings.PRIVATE_HOSTS = [other.host]
        assert "never sent to a new address" in api.patch(path, base_url=other.url).text
        assert api.patch(f"/v1/providers/{second['id']}", base_url=other.url).json()["has_key"] is False
        assert [request.headers.get("authorization") for request in other.answered] == [None]

    assert api.post(f"{path}/test").json()["state"] == "broken" and "CREWROOM_PRIVATE_HOSTS" in reason(run)
    settings.PRIVATE_HOSTS = [model.host]
    assert browser.toast(f"{page}/test").startswith("Connected") and "free slot" in reason(run)

    browser.submit(f"{page}/remove")
    assert "Main was removed" in reason(run) and [row["is_default"] for row in api.all("/v1/providers")] == [True]
    assert first["id"] not in [runtime["id"] for runtime in api.all("/v1/runtimes")]


def test_an_mcp_tools_name_is_legal_and_its_own():
    from crewroom.tasks.model_api.tools import wire_name

    names = []
    for server, tool in [("a", "b__c"), ("a__b", "c"), ("a", "b.c"), ("a", "b/c"), ("a", "é" * 99), ("a", "é" * 100)]:
        names.append(wire_name(server, tool, names))

    assert names[0] == "a__b__c" and len(set(names)) == 6
    assert all(len(name) <= 64 and name.isascii() and name.isidentifier() for name in names)


def test_a_resend_gets_the_first_reply_without_calling_the_model_again(owner, model):
    api = Api.of(owner)

    def send():
        return api.send("POST", "/v1/providers", settings_of(model, "openai_compatible"), **{"Idempotency-Key": "k"})

    first = send()
    model.routes["GET /v1/models"] = lambda _: (401, {})
    second = send()

    assert (first.status_code, second.status_code, second.json()) == (201, 201, first.json())


def test_a_page_holds_no_write_lock_while_it_tests_a_provider_even_with_an_idempotency_key(owner, model, pages):
    browser, open_transactions, own = pages(owner), [], connections["default"]
    model.routes["GET /v1/models"] = lambda _: (
        open_transactions.append(len(own.atomic_blocks)) or (200, {"data": [{"id": "local-model"}]})
    )

    def send(path, **form):
        browser.submit(f"/settings/models/{path}", form, headers={"Idempotency-Key": path})

    for _ in range(2):
        send("new", **settings_of(model, "openai_compatible"))
    send(f"{Provider.objects.get().pk}/test")
    send(str(Provider.objects.get().pk), default_model="gpt-5.2")

    assert open_transactions == [len(own.atomic_blocks)] * 3
