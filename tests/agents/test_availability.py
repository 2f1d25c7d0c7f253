from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from agents.availability import SILENT_AFTER, judge
from agents.models import Daemon
from crewroom.actions.connections import disconnect_daemon
from crewroom.actions.upkeep import recover_from_restart, sweep
from crewroom.celery import SWEEP_SECONDS
from tests.support.cast import fresh

NOW = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("connected", "silent_for", "connected_ago", "expected"),
    [
        (True, 0, [0], "online"),
        (True, 6, [100], "online"),
        (True, 15, [100], "unstable"),
        (True, 30 - SWEEP_SECONDS, [100], "offline"),
        (False, 0, [0], "offline"),
        (True, 0, [30, 20, 10, 0], "unstable"),
        (True, 0, [600, 500, 400, 0], "online"),
    ],
)
def test_availability_comes_from_the_connection(connected, silent_for, connected_ago, expected):
    heard_at, moments = NOW - timedelta(seconds=silent_for), [NOW.timestamp() - ago for ago in connected_ago]

    assert judge(connected=connected, heard_at=heard_at, connected_at=moments, now=NOW) == expected


def test_the_sweeper_announces_silence_and_a_heartbeat_ends_it(computer, shared_agent):
    Daemon.objects.update(heard_at=timezone.now() - SILENT_AFTER)
    sweep()
    assert fresh(shared_agent).availability == fresh(computer.daemon).announced == "offline"

    computer.heartbeat()
    sweep()
    assert fresh(shared_agent).availability == fresh(computer.daemon).announced == "online"


def test_only_the_close_of_the_current_socket_counts(computer, shared_agent):
    old = computer.daemon
    computer.connect()

    disconnect_daemon(old)
    assert fresh(shared_agent).availability == "online"
    disconnect_daemon(computer.daemon)
    assert fresh(shared_agent).availability == "offline"


def test_no_socket_outlives_the_only_server(shared_agent, scout):
    recover_from_restart(only_server=True)

    assert (fresh(shared_agent).availability, fresh(scout).availability) == ("offline", "online")
