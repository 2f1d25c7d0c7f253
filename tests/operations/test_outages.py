"""What an outage looks like to whoever reads the log, or a reply."""

import json
import logging
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.test import Client
from psycopg_pool import ConnectionPool
from redis import ConnectionError as RedisConnectionError

from crewroom import health, outbox, pooling, redis_outage
from crewroom.observing import exposition
from crewroom.redis_layer import RedisChannelLayer  # noqa: F401  (which quiets the library)
from tests.support.installation import free_port, wait_for
from tests.support.metrics import TOKEN
from tests.support.rest import Api


def test_redis_going_and_coming_back_is_one_line_each(caplog, monkeypatch):
    monkeypatch.setattr(redis_outage, "_failing", set())
    library = logging.getLogger("channels_redis.pubsub")
    for part in ("one", "other") * 2:
        redis_outage.note_failure(part, OSError("refused"))
        library.error("Unexpected exception in receive task", exc_info=RedisConnectionError())
    redis_outage.note_success("one")
    library.error("A fault of its own", exc_info=KeyError())
    for _ in range(2):
        redis_outage.note_success("other")

    assert caplog.messages == [
        "Can't reach Redis, and will keep trying: refused",
        "A fault of its own",
        "Redis is back.",
    ]


@pytest.mark.parametrize("outage", [RedisConnectionError, TimeoutError])
def test_only_an_outage_holds_up_later_messages(outage, caplog, monkeypatch):
    monkeypatch.setattr(redis_outage, "_failing", set())
    monkeypatch.setattr(outbox, "RETRY_SECONDS", 0.01)
    sent, outages = [], [outage("away")] * 2

    def send(items):
        if outages:
            raise outages.pop()
        sent.append(json.dumps(*items))

    box = outbox.Outbox("pushes", send, outage=RedisConnectionError, at_once=1)
    for item in (1, object(), 2):
        box.add(item)

    assert box.flush(10) and sent == ["1", "2"]
    assert caplog.messages[1:] == ["Redis is back.", "Dropped 1 of the pushes, which can't be sent"]


def test_failing_probes_are_logged_once_with_the_part(caplog, monkeypatch, settings):
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}/0"
    monkeypatch.setattr(health, "_last_faults", "")
    monkeypatch.setattr(health, "_database", lambda: {"database": health.OK})
    monkeypatch.setattr(health, "_redis", Mock(side_effect=OSError))
    assert [Client().get("/readyz").status_code for _ in range(2)] == [503, 503]
    settings.REDIS_URL = ""
    assert Client().get("/readyz").status_code == 200

    assert caplog.messages == ["Not ready: redis unreachable.", "Ready again."]


def test_only_a_write_may_or_may_not_have_been_done(ada, monkeypatch, settings):
    settings.METRICS_TOKEN, client = TOKEN, Api.of(ada)
    monkeypatch.setattr(exposition, "scrape", Mock(side_effect=OperationalError))
    monkeypatch.setattr("django.db.backends.utils.CursorWrapper.execute", Mock(side_effect=OperationalError))
    scrape = Client().get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    replies = [scrape, client.get("/v1/me"), client.post("/v1/issues", title="New")]
    monkeypatch.undo()

    assert [reply.status_code for reply in replies] == [503] * 3
    assert ["may or may not" in reply.json()["error"]["message"] for reply in replies] == [False, False, True]


@pytest.mark.parametrize("is_hasty", [True, False])
def test_a_web_server_stops_waiting_for_a_database_that_stays_away(is_hasty, monkeypatch):
    monkeypatch.setattr(pooling, "PATIENT_SECONDS", 2)  # less than the pool has tried for when it gives up
    monkeypatch.setattr(pooling, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(pooling, "_failure_to_connect", failure := Mock(return_value=OSError("refused")))
    options = pooling.pool_options(4, idle_seconds=0, is_hasty=is_hasty)
    pool = Mock(ConnectionPool, closed=False, timeout=options["timeout"])

    options["reconnect_failed"](pool)
    wait_for("it to look again", lambda: failure.call_count > 2)
    assert pool.timeout == (pooling.HASTY_SECONDS if is_hasty else 2)
    failure.return_value = None
    wait_for("the pool to be asked again", lambda: pool.connection.called)
    assert pool.timeout == 2
