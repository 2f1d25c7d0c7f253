import json

import pytest
from django.apps import apps
from django.core.serializers import serialize

from agents.models import Agent
from crewroom.actions.credentials import make_sign_in_link
from crewroom.actions.runtimes import make_pairing_code
from tests.support.cast import mention, remote_servers
from tests.support.rest import Api

SECRET = "hunter2-hunter2"
SETTINGS = {
    "env": {"KEY": SECRET},
    "mcp_servers": [
        {"name": "docs", "url": "https://docs.example", "headers": {"Authorization": SECRET}},
        {"name": "files", "command": "files", "env": {"KEY": SECRET}},
    ],
}


def whole_database():
    return "".join(serialize("json", model._default_manager.all()) for model in apps.get_models())


def test_a_secret_reaches_the_tool_and_no_reply_or_column(api, ada, admin, issue, computer):
    body = {"name": "Bot", "runtime": computer.runtime.pk, **SETTINGS}
    made = api.send("POST", "/v1/agents", body, **{"Idempotency-Key": "k"})
    path = f"/v1/agents/{made.json()['id']}"
    proposed = Api.of(admin).patch(path, env={"OTHER": SECRET})
    run = mention(ada, issue, Agent.objects.get(actor__slug="bot"))

    work = computer.start()

    assert [work.env["KEY"], remote_servers(work)[0][1]["Authorization"], work.mcp_servers[1].env["KEY"]] == [
        SECRET
    ] * 3
    assert SECRET not in work.mcp_servers[0].model_dump_json()
    replies = [made, proposed, *map(api.get, (path, f"{path}/versions", "/v1/agents", f"/v1/runs/{run.pk}"))]
    assert all(reply.status_code < 300 and SECRET not in reply.text for reply in replies)
    assert "Authorization" in (stored := whole_database()) and SECRET not in stored


@pytest.mark.parametrize(
    "faulty",
    [
        {"env": {"BAD NAME": SECRET}},
        {"env": {f"KEY={SECRET}": ""}},
        {"env": {"KEY": SECRET + "\0"}},
        {"env": {"KEY": SECRET * 3_000}},
        {"env": {f"KEY{number}": SECRET * 2_000 for number in range(10)}},
        {"env": {"KEY": [SECRET]}},
        {"env": SECRET},
        {"mcp_servers": [{"name": "docs", "headers": {"Key": SECRET}}]},
        {"mcp_servers": [{"name": "docs", "url": "https://docs.example", "headers": {"Key": f"{SECRET}é"}}]},
        {"mcp_servers": [{"name": "docs", "url": "https://docs.example", "headers": {f"Key: {SECRET}": ""}}]},
        {"mcp_servers": [{"name": "docs", "url": f"https://me:{SECRET}@docs.example"}]},
        {"mcp_servers": [{"name": "docs", "url": f"https://me:{SECRET}＃@docs.example"}]},
    ],
    ids=range(12),
)
def test_no_error_repeats_a_secret(faulty, api):
    whole = json.dumps({"name": "Bot", **faulty}).encode()

    for body in (whole, whole[:-1]):
        reply = api.send("POST", "/v1/agents", body)
        assert reply.status_code == 400 and SECRET not in reply.text


def test_no_token_link_or_code_is_stored_in_clear(owner, ada, issue, computer, shared_agent):
    api = Api.of(owner)
    mention(ada, issue, shared_agent)
    links = [api.send("POST", "/v1/invitations", **{"Idempotency-Key": "k"}).json()["link"], make_sign_in_link(None)]
    code = make_pairing_code(by=ada)
    secrets = [api.token, computer.token, computer.start().token, code, code.replace("-", ""), *links]

    stored = whole_database()

    assert [secret for secret in secrets if secret.rpartition("/")[2] in stored] == []
