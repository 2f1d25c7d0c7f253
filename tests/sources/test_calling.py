"""What holds for every service: a failure is never an empty answer, limits are kept, and keys stay put."""

import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx2
import pytest

from crewroom import shared_counts
from crewroom.integrations.catalogue import sources
from crewroom.integrations.services.calling import Service, Unavailable, wait_asked_in
from crewroom.tools import toolbox
from tests.support.installation import free_port
from tests.support.listener import Listener
from tests.support.source_records import SOUND
from tests.support.sources import BRAVE_KEY, Reply
from workspace.errors import Problem

BRAVE = {"brave_api_key": BRAVE_KEY}
CALLS = [
    ("sirene", "sirene.search", {"query": SOUND}),
    ("bodacc", "bodacc.search", {"siren": SOUND}),
    ("rne", "rne.company", {"siren": SOUND}),
    ("rne", "rne.documents", {"siren": SOUND}),
    ("gels_avoirs", "gels_avoirs.search", {"query": "Shuvorin"}),
    ("searxng", "web.search", {"query": "Lefèvre"}),
    ("brave", "web.search", {"query": "Lefèvre", "keys": BRAVE}),
]
HTML = {"Content-Type": "text/html"}
FAILURES = [
    Reply(b"<h1>Maintenance</h1>", 200, HTML),
    Reply(b"<h1>Not found</h1>", 404, HTML),
    Reply(b""),
    Reply({}),
    Reply([]),
    Reply({"results": None, "total_results": 0, "total_count": 0, "actes": None}),
    Reply({"results": [{"other": 1}], "total_results": 1, "total_count": 1, "actes": [{"other": 1}]}),
    Reply({"results": [], "total_results": 0, "total_count": 0}, 500),
    Reply(b'{"results": [', headers={"Content-Length": 100}),
    Reply(b"[" * 5000),
]


@pytest.mark.parametrize(("service", "tool", "arguments"), CALLS)
def test_a_failure_or_a_strange_reply_is_an_error_and_is_not_remembered(service, tool, arguments, mock, call):
    if service == "rne":
        call(tool, **arguments)  # signs in
    for reply in FAILURES:
        mock.script(service, reply)
        with pytest.raises(Unavailable, match="which is not “nothing found”"):
            call(tool, **arguments)

    result = call(tool, **arguments)

    assert all(record["source_url"].startswith("https://") for record in result.get("results") or [result])
    assert {request.headers["user-agent"][:9] for request in mock.requests} == {"Crewroom/"}


def test_a_count_without_its_records_is_an_error(mock, call):
    for service, tool, arguments in CALLS[:2]:
        mock.script(service, Reply({"results": [], "total_results": 3, "total_count": 3}))
        with pytest.raises(Unavailable, match="disagrees with its count"):
            call(tool, **arguments)


def test_a_service_that_is_down_silent_or_endless_is_an_error(mock, call, settings):
    settings.SIRENE_URL = f"http://127.0.0.1:{(port := free_port())}"
    settings.PRIVATE_HOSTS = [mock.host, f"127.0.0.1:{port}"]
    with pytest.raises(Unavailable, match="The Sirene register can't be reached"):
        call("sirene.search", query=SOUND)

    mock.script("bodacc", *[Reply({"message": "Back soon"}, 503)] * 3)
    with pytest.raises(Unavailable, match="The BODACC answered 503 Service Unavailable: Back soon"):
        call("bodacc.search", siren=SOUND)


async def test_a_whole_call_is_bounded_in_time(mock, monkeypatch):
    assert toolbox.SOURCE_SECONDS == 2 * 60
    source, over = sources()["bodacc.search"], threading.Event()
    monkeypatch.setattr(toolbox, "SOURCE_SECONDS", 0.1)
    mock.script("bodacc", lambda request: over.wait(30) and Reply())

    with pytest.raises(Problem, match=r"bodacc\.search didn't answer in 0\.1 s"):
        await toolbox._answer(source, {}, source.arguments(siren=SOUND))
    over.set()


async def test_a_reply_is_bounded_in_time_and_size(mock):
    service, over = Service("It", f"{mock.url}/site", 1), threading.Event()
    mock.script("site", Reply(b" " * (2**20 + 1)), lambda request: over.wait(30) and Reply())

    with pytest.raises(Unavailable, match="over 1 MiB"):
        await replace(service, max_bytes=2**20).send("GET", "/")
    with pytest.raises(Unavailable, match=r"didn't answer in 0\.1 s"):
        await replace(service, seconds=0.1).send("GET", "/")
    over.set()


def test_calls_are_spaced_within_the_services_limit(call, clock):
    for _ in range(8):
        call("sirene.search", query=SOUND)

    assert 1 < clock.now < 1.5  # it allows 7 a second


def test_a_short_wait_is_waited_and_a_long_one_is_told_and_kept_by_all(mock, call, clock):
    mock.script("sirene", Reply(status=429, headers={"Retry-After": "7"}), Reply(status=502))
    assert call("sirene.search", query=SOUND)["total"] == 1
    assert (round(clock.now), len(mock.requests)) == (7 + 2, 3)

    mock.script("sirene", Reply(status=429, headers={"Retry-After": "600"}))
    for _ in range(2):
        with pytest.raises(Unavailable, match="Try again in 10 minutes"):
            call("sirene.search", query=SOUND)
    assert len(mock.requests) == 4 and call("bodacc.search", siren=SOUND)["total"]

    clock.now += 600
    assert call("sirene.search", query=SOUND)["total"] == 1


def test_redis_is_never_asked_from_the_event_loop(mock, call, settings, monkeypatch):
    settings.ROLE, threads = "worker", []
    monkeypatch.setattr(shared_counts, "_ask", lambda _, alone: threads.append(threading.current_thread()) or alone())
    mock.script("sirene", Reply(status=429))

    call("sirene.search", query=SOUND)

    assert len(threads) == 3 and threading.current_thread() not in threads  # a turn, the hold, and another turn


def test_how_long_a_service_asks_to_wait():
    def quotas(limit, left, renewed):
        return {"X-RateLimit-Limit": limit, "X-RateLimit-Remaining": left, "X-RateLimit-Reset": renewed}

    for headers, seconds in [
        ({"Retry-After": "3"}, 3),
        ({"Retry-After": "soon"}, 0),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)}, 3600),
        (quotas("1, 15000", "0, 1000", "1, 1419704"), 1),
        (quotas("1, 15000", "1, 0", "1, 1419704"), 1419704),
        (quotas("50, 0", "0, 0", "1, 1419704"), 1),
        (quotas("5000000", "0", "2027-01-02 00:00:00+00:00"), 0),
    ]:
        assert wait_asked_in(httpx2.Headers(headers)) == pytest.approx(seconds, rel=0.05), headers


def test_a_key_follows_a_redirect_on_its_own_server_and_no_other(mock, call, settings):
    other = Listener()
    settings.PRIVATE_HOSTS = [mock.host, f"127.0.0.1:{other.port}"]
    away = Reply(status=307, headers={"Location": other.url})
    mock.script("brave", away, Reply(status=302, headers={"Location": "search?q=lefevre&count=1"}))
    mock.script("rne", away)

    for tool, arguments in [("web.search", {"query": "x", "keys": BRAVE}), ("rne.company", {"siren": SOUND})]:
        with pytest.raises(Unavailable, match="where its key is not sent"):
            call(tool, **arguments)

    assert not other.requests and call("web.search", query="x", keys=BRAVE)["results"]
    other.close()


def test_a_private_address_is_reached_neither_directly_nor_by_a_redirect(mock, call):
    unlisted = Listener()
    mock.pages["/away"] = Reply(status=302, headers={"Location": unlisted.url})

    for tool, arguments in [
        ("web.browse", {"url": unlisted.url}),
        ("web.browse", {"url": f"{mock.url}/site/away"}),
        ("web.search", {"query": "x", "keys": {"searxng_url": unlisted.url}}),
    ]:
        with pytest.raises(Unavailable, match="CREWROOM_PRIVATE_HOSTS"):
            call(tool, **arguments)

    assert not unlisted.requests
    unlisted.close()


def test_an_error_never_quotes_a_service_that_was_sent_a_key(mock, call):
    mock.script("brave", Reply({"message": f"Bad key {BRAVE_KEY[:12]}…"}, 400))

    with pytest.raises(Unavailable, match=r"answered 400 Bad Request\. So nothing"):
        call("web.search", query="x", keys=BRAVE)
