from collections import deque

from django.db import connection

from crewroom.sqlite.base import DatabaseWrapper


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
