"""The pool of connections, on the suite's PostgreSQL."""

import os
from unittest.mock import Mock

import psycopg
import pytest
from psycopg_pool import ConnectionPool

from crewroom.pooling import pool_options

URL = os.environ.get("DATABASE_URL", "")
pytestmark = pytest.mark.services


def test_one_dead_connection_is_enough_to_replace_them_all():
    options = pool_options(8, idle_seconds=0)
    check = Mock(wraps=options["check"])
    with ConnectionPool(URL, **options | {"min_size": 8, "check": check}) as pool, psycopg.connect(URL) as admin:
        pool.wait()
        held = [pool.getconn() for _ in range(8)]
        for connection in held:
            pool.putconn(connection)
            admin.execute("SELECT pg_terminate_backend(%s, 20000)", [connection.info.backend_pid])
        check.reset_mock()

        with pool.connection() as connection:
            assert connection.execute("SELECT 1").fetchone() == (1,)
        assert check.call_count == 2


def test_a_process_that_freezes_in_a_transaction_loses_its_locks():
    lock = f"SELECT pg_advisory_xact_lock({os.getpid()})"
    with ConnectionPool(URL, **pool_options(2, idle_seconds=1)) as pool, psycopg.connect(URL) as other:
        frozen = pool.getconn()
        frozen.execute("BEGIN")
        frozen.execute(lock)

        other.execute("SET lock_timeout = '20s'")
        other.execute(lock)

        with pytest.raises(psycopg.Error, match=r"idle-in-transaction|connection"):
            frozen.execute("COMMIT")
        pool.putconn(frozen)
