"""Reading and filling tables by what the database says of them, since they may be an older release's."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Protocol

from django.db import connection

from crewroom.backups.archive import Row
from crewroom.backups.postgresql import PostgreSQL
from crewroom.backups.sqlite import SQLite


class Tables(Protocol):
    """On a connection of its own. Values are as SQLite holds them, whichever the database."""

    def close(self) -> None: ...

    def freeze(self) -> None:
        """All later reads see the database as it is now, and hold up no writer."""

    def columns(self) -> dict[str, list[str]]:
        """By table, without those that the database works out itself, such as the search index."""

    def rows(self, table: str, columns: Sequence[str]) -> Iterator[Row]: ...

    def last_ids(self) -> dict[str, int]: ...

    def filling(self, tables: Sequence[str], last_ids: dict[str, int]) -> AbstractContextManager[None]:
        """Empties them. Their rows may then come in any order: indexes and references are seen to at the end."""

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None: ...


@contextmanager
def open_tables() -> Iterator[Tables]:
    kind = PostgreSQL if connection.vendor == "postgresql" else SQLite
    with connection.wrap_database_errors, closing(kind()) as tables:
        yield tables


def ours(columns: dict[str, list[str]], migrations: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Not those that an operator or an extension has put beside them."""
    prefixes = ("django_", *{f"{app}_" for app, _ in migrations})
    return {name: its for name, its in columns.items() if name.startswith(prefixes) and name != "django_migrations"}
