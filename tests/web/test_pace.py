from types import SimpleNamespace

import pytest

from crewroom.web import pace


@pytest.mark.parametrize(("load", "turns"), [(0.1, pace.TURNS_A_SECOND), (0.9, pace.TURNS_WHEN_BUSY)])
def test_lists_are_refreshed_as_fast_as_the_process_has_room_for(monkeypatch, load, turns):
    now = 0.0
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: now, process_time=lambda: now * load))
    lists, given = pace.Pace(), []

    for _ in range(1500):
        now += 0.01
        given.append(lists.take_turn())

    assert all(given[: pace.TURNS_AT_ONCE])
    assert sum(given[500:]) == pytest.approx(10 * turns, abs=1)
