"""A file's records on disk, between checking it and writing it, with what became of each row."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from crewroom.integrations.reading import Row
from crewroom.integrations.records import KINDS, CommentRecord, IssueRecord, Record
from workspace.text import without_nul

MAX_BATCH_BYTES = 400_000
INDEXING = len(KINDS)  # a last pass over the issues, once their comments are in
_PHASES = {kind: phase for phase, kind in enumerate(KINDS)}
_ISSUES = _PHASES[IssueRecord]

_SCHEMA = """
    CREATE TABLE rows (seq INTEGER PRIMARY KEY, phase, identity, number, label, age, issue, result, size,
        remark /* from reading */, note /* from writing */, UNIQUE (phase, identity));
    CREATE TABLE payloads (seq INTEGER PRIMARY KEY, json);
    CREATE TABLE plan (step INTEGER PRIMARY KEY, phase, seq, size);
"""


@dataclass
class Staged[R: Record]:
    seq: int
    record: R
    result: str = ""
    note: str = ""

    def skip(self, reason: str) -> None:
        self.result, self.note = "skipped", reason


@dataclass(frozen=True)
class Account:
    row: int
    key: str
    result: str
    note: str


class Staging:
    def __init__(self, path: Path) -> None:
        is_new = not path.exists()
        self._db = sqlite3.connect(path, timeout=30, check_same_thread=False)  # a download is read from several
        if is_new:
            self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, row: Row, *, by_age: bool = False) -> None:
        """With `by_age`, issues are written oldest first, as if they had been filed here."""
        if row.records and not self._insert(row, row.records[0], by_age):
            first = self._one(
                "SELECT number FROM rows WHERE phase = ? AND identity = ?",
                _PHASES[type(row.records[0])],
                row.records[0].identity,
            )
            row.skipped = f"It repeats row {first}."
        if row.skipped:
            self._db.execute(
                "INSERT INTO rows (number, label, result, note) VALUES (?, ?, 'skipped', ?)",
                (row.number, row.label, row.skipped),
            )
            return
        for record in row.records[1:]:
            self._insert(Row(row.number, row.label), record, by_age)

    def add_unless_there(self, record: Record) -> None:
        self._insert(Row(0, ""), record, by_age=False)

    def make_plan(self) -> int:
        """Puts the records in the order of writing, and returns how many steps that is."""
        self._db.executescript(f"""
            INSERT INTO plan (phase, seq, size) SELECT phase, seq, size FROM rows WHERE phase NOT NULL
                ORDER BY phase, age, seq;
            CREATE INDEX by_issue ON rows (issue, size) WHERE issue NOT NULL;
            INSERT INTO plan (phase, seq, size)
                SELECT {INDEXING}, seq, size + (SELECT total(size) FROM rows said WHERE said.issue = rows.identity)
                FROM rows WHERE phase = {_ISSUES} ORDER BY age, seq;
        """)
        return self._one("SELECT count(*) FROM plan")

    def phase_after(self, step: int) -> int:
        return self._one("SELECT phase FROM plan WHERE step = ?", step + 1)

    def batch(self, *, after: int, most: int) -> list[Staged[Any]]:
        """The next records, all of one phase. For indexing, a record has only its id."""
        steps = self._db.execute(
            "SELECT phase, seq, size FROM plan WHERE step > ? ORDER BY step LIMIT ?", (after, most)
        ).fetchall()
        staged: list[Staged[Any]] = []
        phase, room = steps[0][0], MAX_BATCH_BYTES
        for its_phase, seq, size in steps:
            room -= size
            if staged and (its_phase != phase or room < 0):
                break
            if phase == INDEXING:
                record: Record = IssueRecord.model_construct(
                    id=UUID(self._one("SELECT identity FROM rows WHERE seq = ?", seq))
                )
            else:
                record = KINDS[phase].model_validate_json(self._one("SELECT json FROM payloads WHERE seq = ?", seq))
            staged.append(Staged(seq, record))
        return staged

    def settle(self, batch: Iterable[Staged[Any]], changed_issues: Iterable[UUID]) -> None:
        """May be repeated: a crash can come between this and the database's commit."""
        with self._db:
            self._db.executemany(
                "UPDATE rows SET result = ?, note = ? WHERE seq = ?", [(s.result, s.note, s.seq) for s in batch]
            )
            self._db.executemany(
                f"UPDATE rows SET result = 'updated' WHERE phase = {_ISSUES} AND identity = ? AND result = 'unchanged'",
                [(str(uid),) for uid in changed_issues],
            )

    def results(self) -> dict[str, int]:
        return dict(
            self._db.execute(
                f"SELECT result, count(*) FROM rows WHERE phase = {_ISSUES} OR result = 'skipped' GROUP BY 1"
            )
        )

    def noted(self) -> int:
        return self._one(
            "SELECT count(*) FROM rows WHERE result IS NOT 'skipped' AND number AND (note > '' OR remark > '')"
        )

    def holds(self) -> dict[str, int]:
        counts = self._db.execute(f"SELECT phase, count(*) FROM rows WHERE phase != {_ISSUES} AND number GROUP BY 1")
        return {KINDS[phase].section: count for phase, count in counts}

    def accounts(self, *, all_rows: bool) -> Iterator[Account]:
        """Each row that was skipped or has a note; with `all_rows`, every issue's too."""
        wanted = f"note > '' OR remark > '' OR {'phase = ' + str(_ISSUES) if all_rows else 'FALSE'}"
        query = f"SELECT number, label, result, remark, note FROM rows WHERE number AND ({wanted}) ORDER BY seq"
        for number, label, result, *notes in self._db.execute(query):
            yield Account(number, label, result or "noted", " ".join(filter(None, notes)))

    def keep_only_the_account(self) -> None:
        self._db.executescript("DROP TABLE IF EXISTS payloads; DROP TABLE IF EXISTS plan; VACUUM")

    def _insert(self, row: Row, record: Record, by_age: bool) -> bool:
        age = record.created_at.timestamp() if by_age and isinstance(record, IssueRecord) else 0
        issue = str(record.issue) if isinstance(record, CommentRecord) else None
        payload = without_nul(record.model_dump_json())
        added = self._db.execute(
            "INSERT OR IGNORE INTO rows (phase, identity, number, label, age, issue, remark, size)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                _PHASES[type(record)],
                record.identity,
                row.number,
                row.label,
                age,
                issue,
                " ".join(row.notes),
                len(payload),
            ),
        )
        if added.rowcount:
            self._db.execute("INSERT INTO payloads VALUES (?, ?)", (added.lastrowid, payload))
        return bool(added.rowcount)

    def _one(self, query: str, *parameters: object) -> Any:
        return self._db.execute(query, parameters).fetchone()[0]
