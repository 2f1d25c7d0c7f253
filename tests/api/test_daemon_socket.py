import json
from asyncio import CancelledError
from contextlib import AsyncExitStack, suppress

import pytest
from autobahn.exception import Disconnected
from channels.layers import channel_layers
from channels.testing import WebsocketCommunicator
from django.db import OperationalError

from agents.models import Daemon
from crewroom import protocol
from crewroom.actions import connections
from crewroom.actions.cancel import cancel_run
from crewroom.actions.events import recheck_daemon_sockets
from crewroom.actions.members import remove_member
from crewroom.api.daemon_socket import DaemonSocket
from crewroom.routing import build_application
from crewroom.sockets import in_thread
from tests.support.cast import fresh, mention

pytestmark = pytest.mark.usefixtures("transactional_db")
TOOL = {"name": "shell", "label": "Shell", "kind": "command"}
HELLO = {"type": "hello", "protocol": protocol.VERSION, "name": "laptop", "max_runs": 2, "tools": [TOOL], "leases": []}


class Line(WebsocketCommunicator):
    async def hang_up(self):
        # A wait that timed out has cancelled the server's side, and that error would skip the other teardowns.
        with suppress(CancelledError):
            await self.disconnect(timeout=20)

    async def hear(self, kind):
        """The next message of this type. A Wake may come at any time."""
        while (message := await self.receive_json_from(20))["type"] != kind:
            assert message["type"] == "wake", message
        return message

    async def ask(self, message, answer):
        await self.send_to(message if isinstance(message, str) else json.dumps(message))
        return await self.hear(answer)

    async def claim(self):
        [work] = (await self.ask({"type": "claim", "free_slots": 1}, "assign"))["assignments"]
        return work["lease"]

    async def report(self, lease, *events):
        return await self.ask({"type": "report", "lease": lease, "first_seq": 1, "events": events}, "ack")


@pytest.fixture
async def dial(computer):
    channel_layers.backends.clear()  # a layer belongs to one event loop
    async with AsyncExitStack() as lines:

        async def connect(token=computer.token, hello=HELLO, **headers):
            headers = {"host": "localhost", "authorization": f"Bearer {token}"} | headers
            line = Line(
                build_application(), protocol.SOCKET_PATH, [(k.encode(), v.encode()) for k, v in headers.items()]
            )
            lines.push_async_callback(line.hang_up)
            line.accepted, _ = await line.connect(20)
            if hello:
                await line.ask(hello, "welcome")
            return line

        yield connect
    channel_layers.backends.clear()


@pytest.fixture
def run(ada, issue, shared_agent):
    return mention(ada, issue, shared_agent)


async def test_a_mention_wakes_the_daemon_and_its_report_is_acknowledged(dial, ada, issue, shared_agent):
    line = await dial()

    run = await in_thread(mention)(ada, issue, shared_agent)
    await line.hear("wake")
    lease = await line.claim()
    ack = await line.report(
        lease, {"kind": "started"}, {"kind": "finished", "outcome": "succeeded", "answer": "Fixed."}
    )

    assert (ack["lease"], ack["seq"]) == ({"run": str(run.pk), "attempt": 1}, 2)
    assert (await in_thread(fresh)(run)).output == "Fixed."


async def test_a_cancel_is_pushed(run, dial, ada):
    line = await dial()
    lease = await line.claim()

    await in_thread(cancel_run)(by=ada, run=run)

    assert (await line.hear("stop"))["lease"] == lease


async def test_a_closed_socket_shows_as_offline_at_once(dial, computer):
    line = await dial()

    await line.hang_up()

    assert (await in_thread(fresh)(computer.daemon)).availability == "offline"


@pytest.mark.parametrize("token", ["", "crd_wrong"])
async def test_a_bad_token_is_dismissed(token, dial):
    line = await dial(token, hello=None)

    assert "no longer paired" in (await line.ask(HELLO, "dismissed"))["message"]
    assert (await line.receive_output(20))["type"] == "websocket.close"


@pytest.mark.parametrize(("version", "older"), [(protocol.VERSION - 1, "daemon"), (protocol.VERSION + 1, "server")])
async def test_another_protocol_version_is_told_what_to_upgrade(version, older, dial):
    line = await dial(hello=None)

    dismissed = await line.ask({"protocol": version}, "dismissed")

    assert f"Upgrade the {older}" in dismissed["message"] and dismissed["is_mismatch"]
    assert await Daemon.objects.filter(protocol=version).aexists()


@pytest.mark.parametrize("headers", [{"host": "elsewhere.example"}, {"origin": "https://elsewhere.example"}], ids=str)
async def test_another_host_or_origin_is_refused(headers, dial):
    assert not (await dial(hello=None, **headers)).accepted


async def test_a_replaced_connection_is_dismissed_and_the_new_one_works(run, dial, computer):
    old, new = await dial(), await dial()

    assert "Another daemon" in (await old.hear("dismissed"))["message"]
    await old.hang_up()
    assert (await new.claim())["run"] == str(run.pk)


async def test_removing_a_member_closes_their_daemons_socket(dial, owner, ada):
    line = await dial()

    await in_thread(remove_member)(by=owner, member=ada.member)

    assert "no longer paired" in (await line.hear("dismissed"))["message"]


async def test_a_daemon_whose_standing_cannot_be_checked_is_left_to_dial_again(dial, computer, monkeypatch):
    def fail(_):
        raise OperationalError("the connection is lost")

    line = await dial()
    monkeypatch.setattr(connections, "check_connection", fail)

    await in_thread(recheck_daemon_sockets)(computer.daemon.pk)

    assert (await line.receive_output(20))["type"] == "websocket.close"


async def test_a_malformed_frame_is_dismissed_with_a_message(dial):
    frames = ["{", "[]", "[" * 10_000, '{"type": "nonesuch"}', '{"type": "claim", "free_slots": -1}', '"\\ud800"']
    for hello in (None, HELLO):
        for frame in frames:
            assert "couldn't read" in (await (await dial(hello=hello)).ask(frame, "dismissed"))["message"]
    line = await dial(hello=None)
    await line.send_to(bytes_data=b"\0")
    assert await line.hear("dismissed")


async def test_nothing_is_claimed_before_hello(run, dial):
    line = await dial(hello=None)

    dismissed = await line.ask({"type": "claim", "free_slots": 1, "protocol": protocol.VERSION}, "dismissed")

    assert "begin with Hello" in dismissed["message"]


async def test_what_no_database_can_store_does_not_block_a_report_for_ever(run, dial):
    line = await dial(hello=HELLO | {"name": "lap\0top", "tools": [TOOL | {"detail": "\0"}]})
    call = {"kind": "tool_call", "id": "1", "title": "\0", "input": {"\0": [float("nan"), float("inf")]}}
    finished = {"kind": "finished", "outcome": "succeeded", "answer": "a\0b, not \\u0000"}

    ack = await line.report(await line.claim(), call, {"kind": "permission_asked", "id": "\0", "call": call}, finished)

    assert (ack["seq"], (await in_thread(fresh)(run)).output) == (3, "a\ufffdb, not \\u0000")


async def test_a_hello_that_was_held_up_does_not_displace_the_daemons_later_socket(dial, run):
    abandoned = await dial(hello=None)
    line = await dial()
    lease = await line.claim()
    await line.report(lease, {"kind": "started"})

    await abandoned.send_json_to(HELLO)

    assert (await abandoned.receive_output(20))["type"] == "websocket.close"
    await line.ask({"type": "heartbeat", "leases": [lease]}, "pulse")
    assert (await in_thread(fresh)(run)).status == "running"


async def test_a_reply_to_a_daemon_that_has_just_gone_is_no_error():
    async def send_on_a_closed_socket(message):
        attempts.append(message)
        raise Disconnected

    socket, attempts = DaemonSocket(), []
    socket.base_send = send_on_a_closed_socket

    await socket.relay({"text": "Late"})

    assert attempts == [{"type": "websocket.send", "text": "Late"}]
