"""A file's records on disk, between checking it and writing it, with what became of each row."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import UUID

from crewroom.integrations.reading import Row
from crewroom.integrations.records import KINDS, CommentRecord, IssueRecord, PersonRecord, Record

MAX_BATCH_BYTES = 600_000
INDEXING = len(KINDS)  # a last pass over the issues that have comments, once those are in
_PHASES = {kind: phase for phase, kind in enumerate(KINDS)}
_ISSUES = _PHASES[IssueRecord]

# A remark comes from reading a row, and a note from writing it. A row's weight counts its comments too.
_SCHEMA = """
    CREATE TABLE rows (seq INTEGER PRIMARY KEY, phase, identity, number, label, age, weight, result, remark, note,
        on_issue, UNIQUE (phase, identity));
    CREATE TABLE payloads (seq INTEGER PRIMARY KEY, json);
    CREATE TABLE plan (step INTEGER PRIMARY KEY, phase, seq, has_comments);
"""


class ToIndex(Record):
    id: UUID


@dataclass(slots=True)
class Staged[R: Record]:
    seq: int
    record: R
    has_comments: bool = False
    words: set[str] = field(default_factory=set)  # of an issue's description, once found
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
        self._db = sqlite3.connect(path, timeout=30, check_same_thread=False)  # batches are read ahead in another
        self._db.execute("PRAGMA synchronous=OFF")
        self._db.execute("PRAGMA cache_size=-8000")  # KiB
        self._people: set[int] = set()
        self._db.execute("PRAGMA journal_mode=MEMORY")  # it is a working copy, which a crash throws away
        if is_new:
            self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, row: Row, *, by_age: bool) -> Staged[Any] | None:
        """Returns its first record, unless it is skipped. With `by_age`, issues are written oldest first."""
        if row.records:
            first, *others = row.records
            age = first.created_at.timestamp() if by_age and isinstance(first, IssueRecord) else 0
            said = sum(len(record.body) for record in others if type(record) is CommentRecord)
            if not (seq := self._insert(first, row.number, row.label, age, said, " ".join(row.notes))):
                same = "SELECT number FROM rows WHERE phase = ? AND identity = ?"
                row.skipped = f"It repeats row {self._one(same, _PHASES[type(first)], first.identity)}."
        if row.skipped:
            skipped = "INSERT INTO rows (number, label, result, note) VALUES (?, ?, 'skipped', ?)"
            self._db.execute(skipped, (row.number, row.label, row.skipped))
            return None
        for record in row.records[1:]:
            if type(record) is PersonRecord:
                if record.id.int in self._people:
                    continue
                self._people.add(record.id.int)
            self._insert(record, row.number, row.label, age)
        return Staged(seq, first) if row.records else None

    def add_unless_there(self, record: Record) -> None:
        self._insert(record, 0, "", 0)

    def is_empty(self) -> bool:
        return not self._one("SELECT EXISTS (SELECT 1 FROM rows)")

    def make_plan(self) -> int:
        """Puts the records in the order of writing, and returns how many steps that is."""
        self._db.executescript(f"""
            INSERT INTO plan (phase, seq, has_comments)
                SELECT phase, seq, phase = {_ISSUES} AND identity IN (SELECT on_issue FROM rows WHERE on_issue NOT NULL)
                FROM rows WHERE phase NOT NULL ORDER BY phase, age, seq;
            INSERT INTO plan (phase, seq) SELECT {INDEXING}, seq FROM plan WHERE has_comments ORDER BY step;
        """)
        return self._one("SELECT count(*) FROM plan")

    def steps_of(self, kind: type[Record]) -> range:
        query = "SELECT count(*) FILTER (WHERE phase < ?), count(*) FILTER (WHERE phase <= ?) FROM plan"
        return range(*self._db.execute(query, [_PHASES[kind]] * 2).fetchone())

    def phase_after(self, step: int) -> int:
        return self._one("SELECT phase FROM plan WHERE step = ?", step + 1)

    def batch(self, *, after: int, most: int) -> list[Staged[Any]]:
        """The next records, all of one phase."""
        phase = self.phase_after(after)
        kind, text = (ToIndex, "json_object('id', identity)") if phase == INDEXING else (KINDS[phase], "json")
        steps = self._db.execute(
            f"SELECT seq, weight, has_comments, {text} FROM plan JOIN rows USING (seq) JOIN payloads USING (seq)"
            " WHERE step > ? AND step <= ? AND plan.phase = ? ORDER BY step",
            (after, after + most, phase),
        )
        staged: list[Staged[Any]] = []
        room = MAX_BATCH_BYTES
        for seq, weight, has_comments, payload in steps:
            room -= weight
            if staged and room < 0:
                break
            staged.append(Staged(seq, kind.model_validate_json(payload), bool(has_comments)))
        steps.close()
        return staged

    def settle(self, batch: Iterable[Staged[Any]], changed_issues: Iterable[UUID]) -> None:
        told = [(staged.result, staged.note, staged.seq) for staged in batch if staged.result or staged.note]
        changed = (
            f"UPDATE rows SET result = 'updated' WHERE phase = {_ISSUES} AND identity = ? AND result = 'unchanged'"
        )
        with self._db:
            self._db.executemany("UPDATE rows SET result = ?, note = ? WHERE seq = ?", told)
            self._db.executemany(changed, [(uid.hex,) for uid in changed_issues])

    def watch(self) -> None:
        """From now on, `take_changes` says what `settle` has changed."""
        self._db.executescript("""
            CREATE TEMP TABLE changed (seq INTEGER PRIMARY KEY);
            CREATE TEMP TRIGGER watching AFTER UPDATE ON rows
                WHEN old.result IS NOT new.result OR coalesce(old.note, '') != coalesce(new.note, '')
                BEGIN INSERT OR IGNORE INTO changed VALUES (new.seq); END;
        """)

    def take_changes(self) -> list[Any]:
        with self._db:
            changes = self._db.execute("SELECT result, note, seq FROM changed CROSS JOIN rows USING (seq)").fetchall()
            self._db.execute("DELETE FROM changed")
        return changes

    def redo(self, changes: list[Any]) -> None:
        with self._db:
            self._db.executemany("UPDATE rows SET result = ?, note = ? WHERE seq = ?", changes)

    def results(self) -> dict[str, int]:
        counts = f"SELECT result, count(*) FROM rows WHERE phase = {_ISSUES} OR result = 'skipped' GROUP BY 1"
        return dict(self._db.execute(counts))

    def noted(self) -> int:
        return self._one(
            "SELECT count(*) FROM rows WHERE result IS NOT 'skipped' AND number AND (note > '' OR remark > '')"
        )

    def holds(self) -> dict[str, int]:
        counts = self._db.execute(f"SELECT phase, count(*) FROM rows WHERE phase != {_ISSUES} AND number GROUP BY 1")
        return {KINDS[phase].section: count for phase, count in counts}

    def accounts(self, *, all_rows: bool) -> Iterator[Account]:
        """Each row that was skipped or has a note; with `all_rows`, every issue's too."""
        wanted = f"number AND (note > '' OR remark > '' OR phase = {_ISSUES if all_rows else -1})"
        query = f"SELECT number, label, result, remark, note FROM rows WHERE {wanted} ORDER BY seq"
        for number, label, result, *notes in self._db.execute(query):
            yield Account(number, label, result or "noted", " ".join(filter(None, notes)))

    def _insert(self, record: Record, number: int, label: str, age: float, said: int = 0, remark: str = "") -> int:
        payload = record.model_dump_json()
        on_issue = record.issue.hex if type(record) is CommentRecord else None
        added = self._db.execute(
            "INSERT OR IGNORE INTO rows (phase, identity, number, label, age, weight, remark, on_issue)"
            " VALUES (?,?,?,?,?,?,?,?)",
            (_PHASES[type(record)], record.identity, number, label, age, len(payload) + said, remark, on_issue),
        )
        if not (added.rowcount and added.lastrowid):
            return 0
        self._db.execute("INSERT INTO payloads VALUES (?, ?)", (added.lastrowid, payload))
        return added.lastrowid

    def _one(self, query: str, *parameters: object) -> Any:
        return self._db.execute(query, parameters).fetchone()[0]
