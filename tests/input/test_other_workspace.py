"""Every route and socket, with each credential of another workspace: nothing of the first is read or changed.

The routes come from the URL configuration, so a new one is walked at once, or fails until `Site` has an id for it.
"""

import json

import pytest
from asgiref.sync import async_to_sync
from channels.testing import HttpCommunicator, WebsocketCommunicator

from crewroom import protocol
from crewroom.routing import SOCKETS, build_application
from crewroom.web.live import NO_LONGER_ALLOWED
from tests.input.intruder import MARKER, Forms, Intruder, path_of
from tests.input.rows import MODELS, ids_in
from tests.input.site import REFERENCES, fields_of, sockets_in_this_thread
from tests.support.manifests import manifest, team_manifest
from tests.support.marks import repeat
from tests.support.routes import api_routes, page_routes

BY_SECRET = {
    "/sign-in/{secret}",
    "/first-run/{secret}",
    "/join/{secret}",
    "/link-slack/{secret}",
}  # whoever has the link is let in
BUTTONS = ("delete", "discard", "remove", "pause", "resume", "cancel", "stop", "retry", "archive", "restore")
LISTS = {"skip_agents", "allowed_members", "keys", "blocked_by", "add_blockers", "remove_blockers"}


@pytest.mark.parametrize("thorough", [False, repeat(True)], ids=["quick", "thorough"])
@pytest.mark.timeout(0)
def test_nothing_of_another_workspace_is_read_or_changed(thorough, db, model, client, monkeypatch):
    intruder = Intruder(model)

    walk_the_api(intruder, client.get("/v1/openapi.json").json(), thorough)
    walk_the_pages(intruder, thorough)
    with sockets_in_this_thread(monkeypatch):
        sent = async_to_sync(walk_the_sockets_and_tools)(intruder)

    # A run's own record of its calls holds the ids that it sent.
    intruder.check_rows(f"The walk, with {ids_in(sent)},", MODELS.keys())
    print(f"{intruder.sent} requests")
    assert not intruder.faults, "\n".join(intruder.faults)
    check_that_the_checks_see_a_breach(intruder)


def walk_the_api(intruder, document, thorough):
    theirs, own = intruder.theirs, intruder.own
    assert document["paths"].keys() == api_routes().keys()
    operations = [(method.upper(), route, op) for route, ops in document["paths"].items() for method, op in ops.items()]
    for method, route, operation in sorted(operations, key=lambda found: found[0] == "DELETE"):
        right, query = own.token if route == "/metrics" else own.token_for(route), own.query(method, route)
        body = own.aimed_at_the_mock(route, own.body(route))
        signed = own.signature_of(b"{}") if route.startswith("/hooks") else {}
        at_home, away = own.parameters(method, route), theirs.parameters(method, route)
        names_theirs = bool(away.keys() & {"id", "key"}) or route == "/metrics"

        # The quick form keeps to the credentials that get past the route's first check.
        taken = {right, own.work.token} if route.startswith("/v1/issues") or "input-files" in route else {right}
        for token in (own.token, own.work.token, own.computer.token, None) if thorough else taken:
            given = {"query": query, "body": body, "headers": signed}
            status, _ = intruder.send(method, path_of(route, away), token=token, refused=names_theirs, **given)
            if names_theirs and token == right and route.startswith("/v1/") and status != 404:
                intruder.faults.append(f"{method} {route} tells that it exists, with {status}")
        if len(mixed := away.keys() & {"id", "key", "file"}) > 1:  # their comment under one's own issue, and so on
            for name in mixed:
                path = path_of(route, at_home | {name: away[name]})
                intruder.send(method, path, token=right, query=query, body=body, refused=True)

        path = path_of(route, at_home)
        for token in taken:
            for name in {parameter["name"] for parameter in operation.get("parameters", [])} & REFERENCES.keys():
                if name not in at_home:
                    intruder.send(method, path, token=token, query=query | {name: theirs.ids[REFERENCES[name]]})
            for changes in foreign_fields(theirs, route, fields_of(operation, document)):
                intruder.send(method, path, token=token, query=query, body=body | changes)
    heads = {"heads": {theirs.branch: theirs.head}}
    assert '{"closed":{}}' in intruder.send("POST", "/v1/daemons/stored", token=own.computer.token, body=heads)[1]
    for path, query in [("/v1/issues", "q"), ("/v1/issues", "label"), ("/v1/export/issues", "project")]:
        assert theirs.ids["issues"] not in intruder.send("GET", path, token=own.token, query={query: MARKER})[1]


def foreign_fields(theirs, route, fields):
    """One at a time, since the first refusal would hide the others."""
    ids = theirs.ids
    for name in fields.keys() & REFERENCES.keys():
        kinds = ["comments"] if name == "parent" and "comments" in route else [REFERENCES[name]]
        for kind in [*kinds, "people", "teams"] if name in ("assignee", "lead") else kinds:
            yield {name: [ids[kind]] if name in LISTS else ids[kind]}
    for name in fields.keys() & {"body", "description"} if "/issues" in route else ():
        yield {name: f"{ids['issues']} @hidden [a](/w/acme/attachments/{ids['papers']}) /attachments/{ids['papers']}"}
    nested = {
        "lease": [theirs.work.lease.model_dump()],
        "members": [[{"member": ids[kind]}] for kind in ("workers", "people")],
        "changes": [{"assignee": ids["workers"]}, {"project": ids["projects"]}, {"parent": ids["issues"]}],
        "input": [{"paper": ids["papers"]}],
        "inputs": [[{"paper": ids["papers"]}] * 3],
        "manifest": [manifest(runtime=ids["runtimes"]), team_manifest(ids["workers"])],
        "skills": [[{"name": "of-acme"}]],
        "id": [ids["tool-uses"], theirs.push],
    }
    yield from ({name: value} for name in fields.keys() & nested.keys() for value in nested[name])
    if route.endswith("/skills"):
        yield {"name": "of-acme"}


def walk_the_pages(intruder, thorough):
    theirs, own, forms, posts = intruder.theirs, intruder.own, {}, []
    foreign = {name: theirs.ids[kind] for name, kind in REFERENCES.items()}
    for route in sorted(page_routes().keys() - BY_SECRET - {"/sign-out"}):
        at_home, away = own.parameters("GET", route), theirs.parameters("GET", route)
        takes_get = takes_post = True
        aims = [at_home | {name: away[name]} for name in away.keys() & {"id", "key", "file"}]
        aims += [away] if "slug" in away else []
        for aim in aims:
            if takes_get:
                takes_get = intruder.send("GET", path_of(route, aim), refused=True)[0] != 405
            if takes_post:
                takes_post = intruder.send("POST", path_of(route, aim), form={}, refused=True)[0] != 405
        for token in (own.token, own.work.token, own.computer.token) if thorough and aims else ():
            intruder.send("GET", path_of(route, away), token=token, refused=True)
            intruder.send("POST", path_of(route, away), token=token, form={}, refused=True)
        path = path_of(route, at_home)
        if takes_get:
            for query in (
                [{name: id} for name, id in foreign.items()] if thorough and not away.keys() - {"slug"} else ()
            ):
                intruder.send("GET", path, query=query)
            if thorough or at_home.keys() <= {"slug", "field"}:
                intruder.send("GET", path, query=foreign)
            if thorough:
                found = Forms(intruder.send("GET", path)[1]).found
                forms |= {action or path: fields for action, fields in found.items()}
        posts += [path] if takes_post else []

    own_ids = {id: kind for kind, id in own.ids.items()}
    for path in sorted(posts, key=lambda path: path.endswith(("delete", "discard", "remove"))):
        form = forms.get(path, {}) | ({"base_url": own.model.url} if "/models" in path else {})
        named = {name: theirs.ids[own_ids[id]] for name, id in form.items() if isinstance(id, str) and id in own_ids}
        for name, id in ({name: foreign[name] for name in form.keys() & foreign.keys()} | named).items():
            intruder.send("POST", path, form=form | {name: id})
        if form or thorough or not path.endswith(BUTTONS):
            intruder.send("POST", path, form=form | foreign)
    for name, id in foreign.items():  # the pickers' form, which a script fills in
        intruder.send("POST", "/w/other/edit", form={"key": own.ids["issues"], name: id})
    assert theirs.ids["issues"] not in intruder.send("GET", "/w/other/search", query={"find": MARKER})[1]


async def walk_the_sockets_and_tools(intruder):
    """Returns all that it sent."""
    theirs, own, application, all_sent = intruder.theirs, intruder.own, build_application(), []
    sockets = [route for route, _ in SOCKETS]
    assert sockets == ["v1/daemons/socket", "w/<slug:slug>/live"], "Walk the new socket here."
    session = intruder.browser.cookies["crewroom_session"].value
    credentials = [{"authorization": f"Bearer {token}"} for token in (own.token, own.work.token, own.computer.token)]
    credentials.append({"cookie": f"crewroom_session={session}"})

    def headers(more):
        given = {"host": "localhost", "origin": "http://localhost"} | more
        return [(name.encode(), value.encode()) for name, value in given.items()]

    async def checked(sent, text):
        intruder.sent += 1
        all_sent.append(sent)
        intruder.check_reply(sent, text)
        return text

    async def converse(path, credential, *messages):
        """All that is heard, up to the answer to the last message or the end."""
        socket, heard = WebsocketCommunicator(application, path, headers(credential)), []
        await socket.connect(20)
        for message in messages:
            await socket.send_to(message)
            while (output := await socket.receive_output(20)).get("text") == '{"type":"wake"}':
                pass
            heard.append(output)
            if output["type"] == "websocket.close" or "dismissed" in output["text"]:
                break
        await socket.disconnect(timeout=20)
        return await checked(f"{path} {messages}", str(heard))

    def hello(*leases):
        return protocol.Hello(name="laptop", max_runs=9, tools=[own.computer.tool], leases=leases).model_dump_json()

    for credential in credentials:
        assert str(NO_LONGER_ALLOWED) in await converse("/w/acme/live", credential, "{}")
        is_a_daemon = credential == credentials[2]
        assert ("welcome" in await converse(protocol.SOCKET_PATH, credential, hello(own.work.lease))) == is_a_daemon
    assert "topics" in await converse("/w/other/live", credentials[3], "{}")

    def steps_of(site, kind):
        return json.dumps({"steps": site.ids[kind], "first": 1})

    for kind in ("leases", "runs", "failed-runs"):
        assert '"html"' in await converse("/w/other/live", credentials[3], steps_of(own, kind))
        assert '"page": null' in await converse("/w/other/live", credentials[3], steps_of(theirs, kind))
    for credential in credentials:
        assert str(NO_LONGER_ALLOWED) in (heard := await converse("/w/acme/live", credential, steps_of(theirs, "runs")))
        assert "page" not in heard
    lease, ended = theirs.work.lease, protocol.Finished(outcome="succeeded", answer="Planted")
    for message in (
        protocol.Report(lease=lease, first_seq=2, events=[ended]),
        protocol.Heartbeat(leases=[own.work.lease, lease]),
        protocol.Claim(free_slots=9),
    ):
        await converse(protocol.SOCKET_PATH, credentials[2], hello(own.work.lease), message.model_dump_json())

    async def mcp(credential, method, path="/mcp", **params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        kinds = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
        reply = await HttpCommunicator(
            application, "POST", path, body.encode(), headers(credential | kinds)
        ).get_response(60)
        return reply["status"], json.loads(await checked(f"{path} {body}", reply["body"].decode()))

    for credential in credentials[2:]:
        assert (await mcp(credential, "tools/list"))[0] == 401
    for credential in credentials[:2]:
        assert (await mcp(credential, "tools/list", "/mcp/of-acme"))[0] in (403, 404)
        tools = (await mcp(credential, "tools/list"))[1]["result"]["tools"]
        assert len(tools) >= 7
        for tool in tools:
            fields, required = tool["inputSchema"].get("properties", {}), tool["inputSchema"].get("required", [])
            usual = {"key": own.ids["issues"], "status": "done", "run": own.ids["failed-runs"], "agent": "worker"}
            usual = {name: usual.get(name, "new") for name in required}
            usual |= {"wait_seconds": 0} if "wait_seconds" in fields else {}
            by_name = {"assignee": "acme-member", "project": MARKER.upper(), "query": theirs.ids["issues"]}
            for changes in [*foreign_fields(theirs, "", fields), *({n: by_name[n]} for n in fields.keys() & by_name)]:
                _, answer = await mcp(credential, "tools/call", name=tool["name"], arguments=usual | changes)
                assert answer["result"]["isError"] or not changes.keys() & {"key", "run", "agent"}
    return all_sent


def check_that_the_checks_see_a_breach(intruder):
    """With the first workspace's own token, the same requests do get in."""
    theirs = intruder.theirs
    intruder.send(
        "PATCH", f"/v1/issues/{theirs.ids['issues']}", token=theirs.token, body={"priority": "low"}, refused=True
    )

    for sign in ("changed their", "holds something of theirs", "showed their text", "showed their ids", "answered"):
        assert [fault for fault in intruder.faults if sign in fault], sign
