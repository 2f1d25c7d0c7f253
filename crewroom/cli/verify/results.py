"""What a verification found, as data and in words."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pydantic import JsonValue

from agents.teams.proof import Finding
from workspace.text import counted, shorten

type Fate = Literal["executed", "refused", "held"]


@dataclass(frozen=True)
class Called:
    agent: str
    tool: str
    args: dict[str, JsonValue]
    fate: Fate
    rule: str
    untrusted: bool
    error: str = ""


@dataclass
class Played:
    name: str
    faults: list[str] = field(default_factory=list)
    calls: list[Called] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # rejected messages, turns that gave no answer, and the end
    outcome: str = ""


@dataclass(frozen=True)
class Verified:
    team: str
    proof: list[Finding]
    scenarios: list[Played]

    @property
    def fault_count(self) -> int:
        return sum(bool(found.fault) for found in self.proof) + sum(bool(one.faults) for one in self.scenarios)

    def as_json(self) -> dict[str, Any]:
        return {"valid": not self.fault_count} | asdict(self)

    def lines(self) -> Iterator[str]:
        yield f"Team {self.team}"
        yield "  Proof: what stands between untrusted input and each tool that acts"
        for found in self.proof:
            heading, *rest = found.fault.splitlines() or [f"{found.agent}, {found.tool}: {found.guard}"]
            yield from _item(heading, rest, has_failed=bool(found.fault))
        yield "  Scenarios" if self.scenarios else "  It has no scenarios."
        for played in self.scenarios:
            trace = [*played.faults, *map(_in_words, played.calls), *played.notes]
            yield from _item(played.name, trace if played.faults else [], has_failed=bool(played.faults))
        verdict = f"fails, with {counted(self.fault_count, 'fault')}" if self.fault_count else "is verified"
        yield f"{self.team} {verdict}."


def _item(heading: str, details: list[str], *, has_failed: bool) -> list[str]:
    return [f"    {'FAILED' if has_failed else 'ok':<8}{heading}", *(f"{'':14}{line}" for line in details)]


def as_text(value: object) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 300)


def _in_words(call: Called) -> str:
    who = f"{call.agent} ({'untrusted' if call.untrusted else 'trusted'})"
    failure = f". It failed: {call.error}" if call.error else ""
    return f"- {who} called {call.tool} {as_text(call.args)}: {call.fate}. {call.rule.rstrip('.')}{failure}"
