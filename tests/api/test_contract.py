"""The names that outside programs rely on."""

from io import StringIO

import pytest
from django.core.management import call_command

from tests.support.cast import open_issue
from tests.support.rest import Api
from tests.support.routes import api_routes


def holds(row, **expected):
    assert {name: row[name] for name in expected} == expected


def test_health_needs_no_token(client, db):
    assert client.get("/healthz").status_code == 200
    assert client.get("/readyz").json()["status"] == "ready"


def test_me_and_runtimes(api, ada, computer):
    holds(api.get("/v1/me").json(), id=str(ada.actor.pk), name="Ada Lovelace", role="member")
    built_in, shell = api.all("/v1/runtimes")
    holds(built_in, tool="scout", availability="online")
    holds(shell, id=str(computer.runtime.pk), tool="shell", availability="online")


def test_agents(api, member, computer):
    settings = {"runtime": str(computer.runtime.pk), "access": "specific", "allowed_members": [str(member.actor.pk)]}
    made = api.post("/v1/agents", name="Bot", description="D", instructions="I", env={"KEY": "value"}, **settings)
    path = f"/v1/agents/{made.json()['id']}"

    assert made.status_code == 201 and made.json() == api.get(path).json()
    holds(made.json(), slug="bot", name="Bot", description="D", instructions="I", env=["KEY"], **settings)
    holds(made.json(), max_concurrent_runs=3, availability="online", workload="idle", archived=False, version=1)
    holds(api.patch(path, max_concurrent_runs=1).json(), max_concurrent_runs=1, instructions="I", version=2)
    assert [version["number"] for version in api.all(f"{path}/versions")] == [2, 1]
    holds(api.post(f"{path}/archive").json(), archived=True)
    assert [[a["slug"] for a in api.all(f"/v1/agents{query}")] for query in ("", "?archived=true")] == [
        ["scout"],
        ["bot"],
    ]
    holds(api.post(f"{path}/restore").json(), archived=False)


@pytest.mark.parametrize(("decision", "model"), [("accept", "huge"), ("reject", "")])
def test_deciding_on_a_version(decision, model, api, admin, private_agent):
    path = f"/v1/agents/{private_agent.pk}"
    holds(Api.of(admin).patch(path, model="huge").json(), version=2, accepted_version=1)

    decided = api.post(f"{path}/versions/2/{decision}").json()

    holds(decided, model=model, accepted_version=decided["version"])


def test_issues_and_their_filters(api, ada):
    me = str(ada.actor.pk)
    made = api.post("/v1/issues", title="Export times out")
    api.post("/v1/issues", title="Other", status="In Progress", assignee=me)

    assert made.status_code == 201 and made.json()["created_at"].endswith("Z")
    holds(made.json(), key="ACM-1", title="Export times out", description="", status="todo", assignee=None)
    holds(api.patch("/v1/issues/acm-1", priority="high").json(), priority="high", title="Export times out")
    for query, keys in [("", [2, 1]), ("q=EXPORT", [1]), ("status=in_progress", [2]), (f"assignee={me}", [2])]:
        assert [issue["key"] for issue in api.all(f"/v1/issues?{query}")] == [f"ACM-{key}" for key in keys]
    assert [entry["field"] for entry in api.all("/v1/issues/ACM-1/history")] == ["created", "priority"]


def test_comments_and_runs(api, ada, issue, computer, shared_agent, scout):
    comments, agent = f"/v1/issues/{issue.key}/comments", str(shared_agent.pk)
    posted = api.post(comments, body="@code-reviewer @nobody").json()
    [run], [refused] = posted["runs"], posted["refused"]
    other = str(open_issue(ada, assignee=scout.pk).outcomes[0].run.pk)

    assert "@nobody" in refused["reason"] and api.post(comments, body="@code-reviewer").json()["runs"] == [run]
    assert api.get(f"/v1/runs/{run}").json()["reason"]
    holds(api.post(f"/v1/runs/{run}/cancel").json(), status="cancelled", reason="Stopped by Ada Lovelace.")
    retry = api.post(f"/v1/runs/{run}/retry").json()["id"]
    computer.finish(computer.start(), "Fixed.")

    holds(api.get(f"/v1/runs/{retry}").json(), agent=agent, issue="ACM-1", status="succeeded", output="Fixed.")
    assert [event["kind"] for event in api.all(f"/v1/runs/{retry}/events")] == ["started", "finished"]
    assert [event["seq"] for event in api.all(f"/v1/runs/{retry}/events?after=1")] == [2]
    first, second, answer = api.all(comments)
    holds(first, id=posted["id"], body="@code-reviewer @nobody", author=str(ada.actor.pk), parent=None)
    holds(answer, body="Fixed.", author=agent, parent=second["id"])
    for query, ids in [("issue=acm-1", [retry, run]), (f"agent={scout.pk}", [other]), ("status=cancelled", [run])]:
        assert [found["id"] for found in api.all(f"/v1/runs?{query}")] == ids


def test_chats(api, ada, computer, shared_agent):
    messages = f"/v1/chats/{api.post('/v1/chats', agent=shared_agent.pk).json()['id']}/messages"

    assert api.post(messages, body="Hello").status_code == 201
    computer.finish(computer.start(), "Hi")

    said = [(message["author"], message["body"]) for message in api.all(messages)]
    assert said == [(str(ada.actor.pk), "Hello"), (str(shared_agent.pk), "Hi")]


def test_members_and_invitations(owner, member):
    api, path = Api.of(owner), f"/v1/members/{member.actor.pk}"

    holds(api.patch(path, role="admin").json(), role="admin", email="milo@example.com")
    assert api.send("DELETE", path).status_code == 204
    assert [row["slug"] for row in api.all("/v1/members")] == ["olive"]
    assert "/join/" in api.post("/v1/invitations").json()["link"]


def test_the_openapi_document_is_valid_and_has_no_warnings():
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=StringIO())


def test_classes_of_one_name_each_have_their_own_schema(client):
    schemas = client.get("/v1/openapi.json").json()["components"]["schemas"]

    issue, build = (schemas[shape]["properties"]["status"]["$ref"] for shape in ("IssueShape", "BuildShape"))

    assert "todo" in schemas[issue.rpartition("/")[2]]["enum"] and issue != build


def test_the_openapi_document_needs_no_token_and_holds_every_route(client):
    paths = client.get("/v1/openapi.json").json()["paths"]

    assert paths.keys() == api_routes().keys()
    for route, view in api_routes().items():
        if hasattr(view, "cls"):
            assert paths[route].keys() == {m for m in ("get", "post", "put", "patch", "delete") if hasattr(view.cls, m)}
