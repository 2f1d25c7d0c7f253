from types import SimpleNamespace

import pytest

from crewroom.web import pace


@pytest.mark.parametrize(
    ("load", "lateness", "rate"),
    [(0.1, 0, pace.TURNS_A_SECOND), (0.9, 0, pace.TURNS_WHEN_BUSY), (0.1, 0.02, pace.TURNS_WHEN_LATE)],
)
async def test_lists_are_refreshed_as_fast_as_the_process_has_room_for(monkeypatch, load, lateness, rate):
    now, given_at = 0.0, []

    async def sleep(seconds):
        nonlocal now
        now += seconds + lateness

    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: now, process_time=lambda: now * load))
    monkeypatch.setattr(pace, "asyncio", SimpleNamespace(sleep=sleep))
    lists = pace.Pace()

    for _ in range(150):
        await lists.next_turn()
        given_at.append(now)

    assert given_at.count(0) == pace.TURNS_AT_ONCE
    assert 40 / (given_at[-1] - given_at[-41]) == pytest.approx(rate, rel=0.05)
