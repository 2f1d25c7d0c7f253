"""On a server's PYTHONPATH, sends it SIGKILL at an exact write to its database, which KILL_AT describes.

`sql` begins the statement, `holding` is among its values, and `nth` counts from the server's start. It dies as soon
as that write is committed, before anything hears of it, or else with `uncommitted` just before.
"""

import json
import os
import signal
from itertools import count


def kill_at(sql, holding="", nth=1, uncommitted=False):
    from django.db.backends.base.base import BaseDatabaseWrapper
    from django.db.backends.utils import CursorWrapper

    execute, commit, matches, doomed = CursorWrapper._execute, BaseDatabaseWrapper._commit, count(1), []

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def executing(cursor, statement, values, *rest):
        result = execute(cursor, statement, values, *rest)
        if statement.startswith(sql) and holding in str(values) and next(matches) == nth:
            doomed.append(cursor.db)
            if not cursor.db.in_atomic_block:
                list(cursor.cursor if cursor.cursor.description else ())  # SQLite commits after the last row
                die()
        return result

    def committing(database):
        if database in doomed and uncommitted:
            die()
        commit(database)
        if database in doomed:
            die()

    CursorWrapper._execute, BaseDatabaseWrapper._commit = executing, committing


if order := os.environ.pop("KILL_AT", ""):  # so that its daemon doesn't inherit it
    kill_at(**json.loads(order))
