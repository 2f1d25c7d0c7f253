"""The database fails under work that is half done."""

import asyncio
from importlib import import_module
from uuid import uuid4

import httpx2
import pytest
from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from crewroom import outage, protocol
from crewroom.routing import build_application
from tests.model_api.conftest import model  # noqa: F401
from tests.model_api.crew import ask, execute
from tests.model_api.test_cuts import PAY, payer
from tests.support.cast import fresh, let_leases_lapse
from tests.support.mcp_bank import Bank
from tests.support.rest import Api
from tests.support.scripted_model.steps import Depending, Forever, Say
from workspace.tokens import TokenKind, new_token


def fail_once(monkeypatch, module, name):
    real, failures = getattr(import_module(module), name), [OperationalError("the connection is lost")]

    def failing(*given, **named):
        if failures:
            raise failures.pop()
        return real(*given, **named)

    monkeypatch.setattr(f"{module}.{name}", failing)
    return failures


@pytest.mark.parametrize(
    "where",
    [
        pytest.param("crewroom.tasks.model_api.run.authenticate", marks=pytest.mark.repeat),
        "crewroom.tasks.model_api.purse.reserve_call",
        "crewroom.tools.relay.rule_on_call",
        "crewroom.tools.relay.end_call",
    ],
)
def test_a_model_run_goes_on_and_pays_once(where, transactional_db, owner, model, monkeypatch):  # noqa: F811
    monkeypatch.setattr(outage, "SECONDS_BETWEEN_TRIES", 0)
    bank, agent = Bank(model), payer(owner, model)
    failures = fail_once(monkeypatch, *where.rsplit(".", 1))

    def pay_unless_told_of_one(request):
        return Say("Done.") if "PAID" in request.text or "may have acted" in request.text else PAY

    run = ask(owner, agent, model, Forever(Depending(pay_unless_told_of_one)))
    let_leases_lapse()
    execute(agent)

    assert (failures, fresh(run).status, len(bank.calls)) == ([], "succeeded", 1)
    assert [use.outcome for use in run.tool_uses.all()] == ["succeeded"]


def test_a_client_is_told_to_send_again(ada, monkeypatch):
    fail_once(monkeypatch, "crewroom.api.issues", "create_issue")

    reply = Api.of(ada).post("/v1/issues", title="Export times out")

    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
    assert "same Idempotency-Key" in reply.json()["error"]["message"]


def test_every_way_in_says_when_to_try_again(transactional_db, monkeypatch):
    def fail(*_):
        raise OperationalError("the connection is lost")

    def bearer(kind):
        return {"Authorization": f"Bearer {new_token(kind)}"}

    async def ask_all():
        transport, session = httpx2.ASGITransport(build_application()), {"Cookie": f"crewroom_session={'s' * 32}"}
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as http:
            return [
                await http.get("/w/acme/usage", headers=session),
                await http.get("/w/acme/usage", headers=session | {"HX-Request": "true"}),
                await http.post(f"/hooks/{uuid4()}"),
                await http.post(f"{protocol.DAEMON_PATH}/calls", headers=bearer(TokenKind.DAEMON)),
                await http.post(protocol.MCP_PATH, headers=bearer(TokenKind.RUN)),
            ]

    with monkeypatch.context() as patch:
        patch.setattr(BaseDatabaseWrapper, "_cursor", fail)
        page, *_, hook, daemons, mcp = replies = asyncio.run(ask_all())

    assert [(reply.status_code, reply.headers.get("Retry-After")) for reply in replies] == [(503, "2")] * 5
    assert "Try again shortly" in page.text and "<html" in page.text
    assert {reply.json()["error"]["code"] for reply in (hook, daemons, mcp)} == {"unavailable"}
