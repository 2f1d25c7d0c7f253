from datetime import UTC, datetime, timedelta

from celery import Celery

from crewroom.cli.embedded.background import PunctualScheduler


def test_beat_sleeps_until_a_task_is_due_and_does_not_spin(monkeypatch):
    app, clock, sent = Celery(broker="memory://", set_as_current=False), [datetime(2027, 1, 1, tzinfo=UTC)], []
    app.conf.update(beat_schedule={"sweep": {"task": "sweep", "schedule": 3}}, result_expires=None)
    monkeypatch.setattr(app, "now", lambda: clock[-1])
    beat = PunctualScheduler(app)
    monkeypatch.setattr(beat, "apply_entry", lambda *_, **__: sent.append(clock[-1]))

    for _ in range(6):
        clock.append(clock[-1] + timedelta(seconds=max(beat.tick(), 0), microseconds=50))

    assert [round((at - clock[0]).total_seconds()) for at in sent] == [3, 6, 9]
