"""A team run's shared state, which is read from its journal. It stands still throughout a round."""

from dataclasses import dataclass

from pydantic import JsonValue

from runs.models import Entry, TeamRun

WRITTEN, STALE = "written", "stale"


@dataclass(frozen=True)
class Held:
    value: JsonValue = None
    version: int = 0


def held_under(team_run: TeamRun, key: str) -> Held:
    last = team_run.journal.filter(kind=Entry.Kind.WRITE, name=key, outcome=WRITTEN).last()
    return Held(last.value, last.version) if last else Held()
