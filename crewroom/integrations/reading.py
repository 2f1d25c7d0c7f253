"""What the readers of all formats share."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property, lru_cache
from pathlib import Path

from crewroom.integrations.records import Record
from workspace.dates import Ambiguous, order_shown_by, read_moment, zone_called
from workspace.models import Status
from workspace.text import shorten


class Broken(Exception):
    """The file can't be imported. The message says why, and what to do."""


class UnclearDates(Broken):
    pass


@dataclass
class Row:
    """One row or item of a file. The first record is what it is; the rest come with it."""

    number: int
    label: str
    records: list[Record] = field(default_factory=list)
    skipped: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass
class Reading:
    """A file, how to read it, and what has been learned of it."""

    path: Path
    zone_for: Callable[[str], str]  # given the source
    date_order: str
    now: datetime
    on_progress: Callable[[int], None]
    source: str = ""
    used_columns: dict[str, None] = field(default_factory=dict)
    kept_columns: Counter[str] = field(default_factory=Counter)
    empty_columns: list[str] = field(default_factory=list)
    statuses: Counter[tuple[str, Status]] = field(default_factory=Counter)
    all_dates: Callable[[], Iterable[str]] = list

    @cached_property
    def zone(self) -> tzinfo:
        return zone_called(self.zone_for(self.source)) or UTC

    def moment(self, text: str, *, row: int, column: str) -> datetime:
        def where() -> str:
            return f"Row {row}, {column}: “{shorten(text, 60)}”"

        try:
            return read_moment(text, zone=self.zone, order=self.date_order)
        except Ambiguous:
            shown = set(map(order_shown_by, self.all_dates())) - {""}
            if len(shown) != 1:
                raise UnclearDates(
                    f"{where()} could be day first or month first, and the other dates don't settle it."
                ) from None
            self.date_order = shown.pop()
            return self.moment(text, row=row, column=column)
        except ValueError:
            order = f", read {self.date_order.replace('_', ' ')}" if self.date_order else ""
            raise Broken(f"{where()} is not a date{order}. Correct it, such as to 2025-10-03 16:45.") from None


@lru_cache(maxsize=256)
def plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").replace("’", "'").split())
