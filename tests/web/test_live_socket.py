from contextlib import asynccontextmanager
from functools import partial

import pytest
from asgiref.sync import sync_to_async
from channels.testing import WebsocketCommunicator

from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.connections import disconnect_daemon
from crewroom.actions.members import remove_member
from crewroom.actions.two_factor import require_two_factor
from crewroom.channel_layer import MISSED, channel_layer
from crewroom.routing import build_application
from crewroom.web import live, pace
from crewroom.web.live import NO_LONGER_ALLOWED
from tests.support.authenticator import give_two_factor
from tests.support.cast import configure, mention, open_chat, open_issue, tell
from tests.support.team_runs import begin, make_desk
from tests.support.teams import call

pytestmark = pytest.mark.django_db(transaction=True)
HOST = "127.0.0.1:8420"


@pytest.fixture
def listening(pages):
    @asynccontextmanager
    async def listen(person, host=HOST, origin=f"http://{HOST}"):
        cookies = (await sync_to_async(pages)(person)).client.cookies
        headers = {"host": host, "origin": origin, "cookie": f"crewroom_session={cookies['crewroom_session'].value}"}
        socket = WebsocketCommunicator(
            build_application(), "/w/acme/live", [(name.encode(), value.encode()) for name, value in headers.items()]
        )
        socket.accepted, _ = await socket.connect(10)
        yield socket
        await socket.disconnect()

    return listen


async def heard_during(act, *sockets, by):
    """A new issue marks the end: each socket hears of it, after all that came before."""
    await sync_to_async(act)()
    end = f"issue:{(await sync_to_async(open_issue)(by)).issue.pk}"
    heard = []
    for socket in sockets:
        heard.append(set())
        while end not in (topics := (await socket.receive_json_from(10))["topics"]):
            heard[-1].update(topics)
    return heard


async def test_outside_access_only_the_issue_and_the_runs_card_are_heard_of(
    ada, member, private_agent, computer, issue, listening
):
    def act():
        configure(ada, private_agent, instructions="New")
        mention(ada, issue, private_agent)
        work = computer.start()
        computer.report(work, protocol.Text(kind="message", text="Thinking aloud"))
        computer.ask(work)
        disconnect_daemon(computer.daemon)

    async with listening(ada) as inside, listening(member) as outside:
        owner_heard, outsider_heard = await heard_during(act, inside, outside, by=ada)

    def kinds(topics):
        return {topic.partition(":")[0] for topic in topics}

    assert kinds(outsider_heard) == {"issue", "issues", "run", "runs"}
    assert kinds(owner_heard - outsider_heard) == {
        *("agent", "agents", "agent-settings", "inbox", "steps", "progress", "record", "approvals", "runtimes")
    }


async def test_an_admin_hears_nothing_of_a_chat_but_the_agents_workload(ada, admin, shared_agent, computer, listening):
    def act():
        tell(ada, open_chat(ada, shared_agent), "Between us")
        computer.finish(computer.start())

    async with listening(admin) as socket:
        assert await heard_during(act, socket, by=ada) == [{"agents", f"agent:{shared_agent.pk}"}]


async def test_a_team_run_is_heard_of_only_by_those_who_see_its_team(ada, admin, member, computer, listening):
    desk = await sync_to_async(make_desk)(ada, computer, private=["intake"])

    def act():
        begin(ada, desk.team)
        call(computer.start(), "refund_request", order="A-17")

    async with listening(admin) as inside, listening(member) as outside:
        heard = await heard_during(act, inside, outside, by=ada)

    assert [{topic.partition(":")[0] for topic in topics} & {"team", "team-run"} for topics in heard] == [
        {"team", "team-run"},
        set(),
    ]


async def test_an_open_socket_follows_a_change_of_access(ada, member, shared_agent, listening):
    async with listening(member) as socket:
        [on_losing] = await heard_during(lambda: configure(ada, shared_agent, access="only_me"), socket, by=ada)
        [meanwhile] = await heard_during(lambda: configure(ada, shared_agent, name="Other"), socket, by=ada)
        [on_gaining] = await heard_during(lambda: configure(ada, shared_agent, access="workspace"), socket, by=ada)

    assert (on_losing, meanwhile) == ({"rights", "agents"}, set())
    assert f"agent:{shared_agent.pk}" in on_gaining


async def test_requiring_two_factor_closes_the_sockets_of_those_without(owner, member, listening):
    await sync_to_async(give_two_factor)(owner)

    async with listening(owner) as with_it, listening(member) as without:
        [heard] = await heard_during(lambda: require_two_factor(by=owner, required=True), with_it, by=owner)
        assert "members" in heard and (await without.receive_output(10))["code"] == NO_LONGER_ALLOWED
    async with listening(member) as again:
        assert (await again.receive_output(10))["code"] == NO_LONGER_ALLOWED


async def test_turning_on_two_factor_closes_the_sockets_of_other_browsers(member, listening):
    async with listening(member) as socket:
        await sync_to_async(give_two_factor)(member)

        assert (await socket.receive_output(10))["code"] == NO_LONGER_ALLOWED


async def test_removal_closes_the_socket(owner, member, listening):
    async with listening(member) as socket:
        await sync_to_async(remove_member)(by=owner, member=member.member)

        assert await socket.receive_output(10) == {"type": "websocket.close", "code": NO_LONGER_ALLOWED}


async def test_another_workspaces_person_is_turned_away(owner, stranger, listening):
    async with listening(stranger) as socket:
        assert await socket.receive_output(10) == {"type": "websocket.close", "code": NO_LONGER_ALLOWED}


@pytest.mark.parametrize(
    ("host", "origin"),
    [(HOST, "http://127.0.0.1:3000"), (HOST, "null"), (HOST, ""), ("rebound.example", "http://rebound.example")],
)
async def test_another_sites_page_cannot_connect(owner, listening, host, origin):
    async with listening(owner, host, origin) as socket:
        assert not socket.accepted


async def watch(socket, *topics):
    await socket.send_json_to({"watch": topics})
    return (await socket.receive_json_from(10))["topics"]


async def test_a_page_hears_only_what_it_watches_and_may_know_of(ada, member, private_agent, issue, listening):
    own, hidden = f"issue:{issue.pk}", f"agent:{private_agent.pk}"
    async with listening(member) as socket:
        assert await watch(socket, "labels") == []
        assert await watch(socket, "labels", "runs", own, hidden) == [hidden, own, "runs"]  # it may have missed these

        await sync_to_async(open_issue)(ada)
        await sync_to_async(mention)(ada, issue, private_agent)
        heard = [(await socket.receive_json_from(10))["topics"] for _ in range(3)]
        await socket.send_to("{not JSON")

        assert sorted(heard) == [[own], [own], ["runs"]]
        assert await socket.receive_json_from(10) == {"topics": []}


async def test_those_who_watch_a_whole_kind_are_told_in_turn(ada, member, issue, listening, monkeypatch):
    monkeypatch.setattr(pace, "TURNS_AT_ONCE", 1)
    for rate in ("TURNS_A_SECOND", "TURNS_WHEN_BUSY", "TURNS_WHEN_LATE"):
        monkeypatch.setattr(pace, rate, 0.001)
    async with listening(ada) as one, listening(member) as other:
        for socket in (one, other):
            await watch(socket, "issues", f"issue:{issue.pk}")

        await sync_to_async(events.announce)(ada.workspace_id, "issues")
        await sync_to_async(events.announce)(ada.workspace_id, f"issue:{issue.pk}")
        first = [(await socket.receive_json_from(10))["topics"] for socket in (one, other)]

        assert [f"issue:{issue.pk}"] in first  # it overtook the turn that hasn't come


async def test_after_lost_pushes_a_page_is_told_to_fetch_everything(ada, listening):
    async with listening(ada) as socket:
        await watch(socket, "labels")
        channel_layer().post(events.workspace_group(ada.workspace_id), {"type": MISSED})

        assert await socket.receive_json_from(10) == {"topics": ["rights"]}


async def test_steps_come_over_the_socket_only_to_who_may_read_them(
    ada, member, private_agent, computer, issue, listening, monkeypatch
):
    def stream():
        run = mention(ada, issue, private_agent)
        computer.report(computer.start(), protocol.Text(kind="message", text="Thinking <b>aloud</b>"))
        return str(run.pk)

    async def page_for(socket):
        await socket.send_json_to({"steps": run, "first": 1})
        answer = await socket.receive_json_from(10)
        assert answer["steps"] == run
        return answer["page"]

    run = await sync_to_async(stream)()
    async with listening(ada) as inside, listening(member) as outside:
        page = await page_for(inside)
        assert "Thinking &lt;b&gt;aloud" in page["html"]
        assert (page["resume_from"], page["more"]) == (2, False)
        assert await page_for(outside) is None
        monkeypatch.setattr(live, "MOST_HTML", 10)
        assert await page_for(inside) is None


async def test_an_issue_is_told_of_its_first_sub_issue_and_of_the_first_that_it_blocks(ada, issue, listening):
    """Until then its page doesn't watch other issues."""
    async with listening(ada) as socket:
        for link in ({"parent": issue.key}, {"blocked_by": [issue.key]}):
            [heard] = await heard_during(partial(open_issue, ada, **link), socket, by=ada)
            assert f"issue:{issue.pk}" in heard
