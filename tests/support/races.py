"""Races between real threads. A test that uses them needs `transactional_db`."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from workspace.errors import Problem


def at_once(*acts):
    """Each act's result, or the Problem that it raised. Each has a database connection of its own."""
    together = Barrier(len(acts))

    def perform(act):
        try:
            connection.ensure_connection()
            together.wait(30)
            return act()
        except Problem as problem:
            return problem
        finally:
            connection.close()

    with ThreadPoolExecutor(len(acts)) as threads:
        return list(threads.map(perform, acts))
