import sqlite3
import time
from collections import deque

import pytest
from django.db import connection

from crewroom.sqlite.base import UNUSED_SECONDS, DatabaseWrapper, close_unused_connections


def test_a_reused_connection_keeps_nothing_of_its_last_request(tmp_path, monkeypatch, django_db_blocker):
    monkeypatch.setattr(DatabaseWrapper, "idle", deque())
    settings = connection.settings_dict | {
        "NAME": tmp_path / "db",
        "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL"},
    }
    first, writer, second = (DatabaseWrapper(settings) for _ in range(3))
    with django_db_blocker.unblock():
        writer.cursor().execute("CREATE TABLE said AS SELECT 1 UNION SELECT 2 UNION SELECT 3")
        half_read = first.cursor()
        half_read.execute("SELECT * FROM said").fetchone()
        kept = first.connection
        first.close()
        writer.cursor().execute("INSERT INTO said VALUES (4)")

        assert second.cursor().execute("SELECT count(*) FROM said").fetchone() == (4,)
        assert second.connection is kept

        second.cursor().execute("BEGIN")
        second.close()
        assert not DatabaseWrapper.idle
        writer.connection.close()


@pytest.mark.parametrize(("ages", "closed"), [((3, 2, 0.1, 0), 2), ((3, 2), 1), ((), 0)])
def test_connections_that_lie_unused_are_closed_but_for_one(monkeypatch, ages, closed):
    idle = [("db", sqlite3.connect(":memory:"), time.monotonic() - age * UNUSED_SECONDS) for age in ages]
    monkeypatch.setattr(DatabaseWrapper, "idle", deque(idle))

    close_unused_connections()

    assert list(DatabaseWrapper.idle) == idle[closed:]
    for _, unused, _ in idle[:closed]:
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            unused.execute("SELECT 1")
