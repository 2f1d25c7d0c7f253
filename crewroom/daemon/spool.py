"""Every run's events, on disk until the server has the whole run."""

import logging
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from crewroom.daemon.errors import DaemonError, RunFailed
from crewroom.protocol import Event, Finished, Lease, Report, events

log = logging.getLogger(__name__)

REPORT_BYTES = 256 * 1024
REPORT_EVENTS = 500
SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS leases (run TEXT, attempt INTEGER, PRIMARY KEY (run, attempt));
CREATE TABLE IF NOT EXISTS events (run TEXT, attempt INTEGER, seq INTEGER, json TEXT, PRIMARY KEY (run, attempt, seq));
"""


@dataclass
class Progress:
    last: int = 0
    acknowledged: int = 0
    finished: bool = False
    unwritten: list[tuple[int, str]] = field(default_factory=list)  # while the disk is full


class Spool:
    """A commit survives the daemon's death. Only a run's result also waits for the disk, to survive a power cut."""

    def __init__(self, path: Path) -> None:
        self.on_append: Callable[[], None] = lambda: None
        self.progress: dict[Lease, Progress] = {}
        try:
            self.database = sqlite3.connect(path)
            self.database.executescript(SCHEMA)
            for run, attempt in self.database.execute("SELECT run, attempt FROM leases").fetchall():
                self.progress[Lease(run=run, attempt=attempt)] = self.saved_progress(run, attempt)
        except sqlite3.Error as error:
            raise DaemonError(f"Can't open {path}: {error}. Free some space, or move it away if damaged.") from None

    def saved_progress(self, run: str, attempt: int) -> Progress:
        query = "SELECT seq, json FROM events WHERE run = ? AND attempt = ? ORDER BY seq DESC LIMIT 1"
        if last := self.database.execute(query, (run, attempt)).fetchone():
            return Progress(last=last[0], finished=isinstance(events.validate_json(last[1]), Finished))
        return Progress()

    def leases(self) -> list[Lease]:
        return list(self.progress)

    def unfinished(self) -> list[Lease]:
        return [lease for lease, progress in self.progress.items() if not progress.finished]

    def unacknowledged(self) -> list[Lease]:
        return [lease for lease, progress in self.progress.items() if progress.acknowledged < progress.last]

    def unreported(self) -> list[Lease]:
        return [lease for lease, progress in self.progress.items() if not progress.acknowledged]

    def open(self, lease: Lease) -> None:
        self.progress[lease] = Progress()
        try:
            with self.database:
                self.database.execute("INSERT OR IGNORE INTO leases VALUES (?, ?)", (lease.run, lease.attempt))
        except sqlite3.Error as error:
            raise RunFailed(f"The daemon can't write to its disk: {error}. Free some space, then retry.") from None

    def append(self, lease: Lease, event: Event) -> int:
        """Returns the bytes that the event takes."""
        progress = self.progress.get(lease)
        if progress is None or progress.finished:
            return 0
        text = event.model_dump_json()
        progress.last += 1
        progress.finished = isinstance(event, Finished)
        progress.unwritten.append((progress.last, text))
        rows = [(lease.run, lease.attempt, *row) for row in progress.unwritten]
        try:
            self.database.execute(f"PRAGMA synchronous = {'FULL' if progress.finished else 'NORMAL'}")
            with self.database:
                self.database.executemany("INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?)", rows)
            progress.unwritten.clear()
        except sqlite3.Error as error:
            if len(rows) == 1:
                log.warning("Can't write to the spool (%s). Keeping the events of run %s in memory.", error, lease.run)
        self.on_append()
        return len(text)

    def next_report(self, lease: Lease) -> Report:
        progress = self.progress[lease]
        rows = self.database.execute(
            "SELECT json FROM events WHERE run = ? AND attempt = ? AND seq > ? ORDER BY seq LIMIT ?",
            (lease.run, lease.attempt, progress.acknowledged, REPORT_EVENTS),
        )
        batch: list[Event] = []
        size = 0
        for (text,) in rows:
            batch.append(events.validate_json(text))
            if (size := size + len(text)) > REPORT_BYTES:
                break
        rows.close()
        if not batch:
            batch = [events.validate_json(dict(progress.unwritten)[progress.acknowledged + 1])]
        return Report(lease=lease, first_seq=progress.acknowledged + 1, events=batch)

    def acknowledge(self, lease: Lease, seq: int) -> None:
        """`seq` may also go down, when the server lost events: that is why they stay until the run's end."""
        if progress := self.progress.get(lease):
            progress.acknowledged = max(0, min(seq, progress.last))
            if progress.finished and progress.acknowledged == progress.last:
                self.drop(lease)

    def drop(self, lease: Lease) -> None:
        self.progress.pop(lease, None)
        try:
            self.database.execute("PRAGMA synchronous = NORMAL")
            with self.database:
                self.database.execute("DELETE FROM events WHERE run = ? AND attempt = ?", (lease.run, lease.attempt))
                self.database.execute("DELETE FROM leases WHERE run = ? AND attempt = ?", (lease.run, lease.attempt))
        except sqlite3.Error as error:
            log.warning("Can't remove run %s from the spool: %s.", lease.run, error)

    def close(self) -> None:
        self.database.close()
