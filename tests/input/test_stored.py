"""The parsers whose results reach the database, fuzzed all the way into it."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.utils import timezone

from crewroom import protocol
from crewroom.actions.imports import lifecycle
from crewroom.api.daemon_socket import DaemonSocket
from crewroom.integrations.workspace_file.writer import write_workspace
from crewroom.routing import build_application
from tests.input.damage import damaged
from tests.input.site import sockets_in_this_thread, undone
from tests.input.test_parsers import DEEP, fuzz
from tests.support.cast import give_repository, mention, open_issue, say
from tests.support.importing import SAMPLES, checked, work
from tests.support.marks import repeat
from tests.support.rest import Api
from tests.support.world import furnish
from workspace.errors import Problem

pytestmark = pytest.mark.timeout(0)
depths = pytest.mark.parametrize("examples", [30, repeat(DEEP)], ids=["quick", "deep"])


def no_error_in(caplog):
    errors = [record for record in caplog.records if record.exc_info]
    caplog.clear()
    if errors:
        raise errors[0].exc_info[1]


@pytest.mark.repeat
@pytest.mark.parametrize("source", ["workspace", "trackers"])
def test_a_spoilt_file_is_refused_or_imported_to_its_end(source, owner, admin, member, stranger, model, caplog):
    seeds = [(SAMPLES / name).read_bytes() for name in ("jira.csv", "linear.csv", "github.json")]
    if source == "workspace":
        furnish(owner, admin, member, "Text")
        seeds = ["".join(write_workspace(owner)).encode()]

    @fuzz(damaged(seeds), DEEP // 5)
    def _(data):
        with undone(), suppress(Problem):
            job = checked(stranger, data)
            if job.state == "ready":
                work(lifecycle.start_import(by=stranger, job=job))
            no_error_in(caplog)
            assert job.state in ("refused", "done"), job.problem


@depths
def test_a_spoilt_frame_from_a_daemon_is_taken_or_refused(examples, owner, issue, computer, shared_agent):
    give_repository(owner, issue)
    mention(owner, issue, shared_agent)
    assigned = computer.start()
    lease, size, commit = assigned.lease, protocol.Size(), "0" * 40
    call = protocol.ToolCall(id="1", title="ls", input={"a": [1]}, diffs=[protocol.Diff(path="a", new="b")])
    committed = {"checkout": assigned.code.checkouts[0].id, "head": "1" * 40, "base": commit, "contains": [commit]}
    tool = protocol.Tool(name="a", label="A", kind="acp", detail="D", models=[protocol.Choice(value="m", label="M")])
    reports = [
        [protocol.Session(id="s", resumed=False), protocol.Text(kind="message", text="a"), call],
        [protocol.PermissionAsked(id="1", call=call), protocol.PermissionAnswered(id="1", allowed=None)],
        [protocol.Notice(text="a", is_warning=True), protocol.Blocked(address="a.example:443", rule="unlisted")],
        [protocol.Piece(of="total", number=0, base64="AAAA"), protocol.Committed(**committed, change=size, total=size)],
        [protocol.Usage(input_tokens=1, cost_usd=0.1), protocol.Finished(outcome="succeeded", answer="@ada done")],
        [protocol.Finished(outcome="failed", reason="a", over_quota=protocol.OverQuota(resets_in_seconds=9))],
    ]
    messages = [
        protocol.Hello(name="laptop", max_runs=2, tools=[tool], leases=[lease]),
        protocol.ToolsChanged(tools=[tool]),
        protocol.Heartbeat(leases=[lease]),
        protocol.Claim(free_slots=1),
        *(protocol.Report(lease=lease, first_seq=2, events=events) for events in reports),
    ]
    socket = DaemonSocket()
    socket.opened_at = timezone.now()
    socket.scope = {"headers": [(b"authorization", f"Bearer {computer.token}".encode())]}

    @fuzz(damaged([message.model_dump_json().encode() for message in messages]), examples * 2)
    def _(frame):
        socket.daemon = computer.daemon
        with undone(), suppress(Problem):
            for reply in socket._answer(frame.decode(errors="replace")):
                reply.model_dump_json()


@depths
def test_a_spoilt_frame_from_a_browser_is_answered(examples, owner, issue, computer, shared_agent, client, monkeypatch):
    run, frames = mention(owner, issue, shared_agent), []
    computer.report(computer.start(), protocol.Text(kind="message", text="Hello"))
    messages = [{"steps": str(run.pk), "first": 1}, {"watch": [f"issue:{issue.pk}", "issues"]}, {"watch": None}]
    seeds = [*(json.dumps(message).encode() for message in messages), b"ping"]
    client.force_login(owner.member.user)
    cookie = f"crewroom_session={client.cookies['crewroom_session'].value}".encode()
    headers = [(b"host", b"localhost"), (b"origin", b"http://localhost"), (b"cookie", cookie)]

    @fuzz(damaged(seeds), examples * 2)
    def _(frame):
        frames.append(frame)

    async def converse():
        socket = WebsocketCommunicator(build_application(), "/w/acme/live", headers)
        await socket.connect(20)
        for frame in frames:
            await socket.send_to(frame.decode(errors="replace") or " ")
            assert (await socket.receive_json_from(20)).keys() in ({"topics"}, {"steps", "page"}), frame
        await socket.send_to(bytes_data=seeds[0])
        assert await socket.receive_json_from(20) == {"topics": []}
        await socket.send_json_to(messages[0])
        assert "Hello" in (await socket.receive_json_from(20))["page"]["html"]
        await socket.disconnect(timeout=20)

    with sockets_in_this_thread(monkeypatch):
        async_to_sync(converse)()


@depths
def test_a_spoilt_cursor_is_refused_or_gives_a_page(examples, ada, issue, shared_agent, settings):
    settings.TOKEN_REQUESTS_A_SECOND = 10**6
    api, cursors = Api.of(ada), {}
    for _ in range(2):
        open_issue(ada, labels=[f"label {_}"], assignee=shared_agent.pk)
        say(ada, issue, "Hello")
    for path in ("/v1/issues", f"/v1/issues/{issue.key}/comments", "/v1/runs", "/v1/labels", "/v1/agents"):
        cursors[path] = parse_qs(urlsplit(api.get(f"{path}?limit=1").json()["next"]).query)["cursor"][0].encode()
    seeds = [cursor if path == "/v1/issues" else b64decode(cursor) for path, cursor in cursors.items()]

    @fuzz(damaged([*seeds, b"o=1&r=1&p=1"]), examples // 3)
    def _(cursor):
        for path in cursors:
            query = urlencode({"cursor": cursor if path == "/v1/issues" else b64encode(cursor)})
            with undone():
                assert api.get(f"{path}?{query}").status_code in (200, 400)
