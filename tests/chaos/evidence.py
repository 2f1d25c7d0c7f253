"""What is stored, read by plain SQL, and what the tools wrote down. No code of the product's has a say in it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from types import SimpleNamespace
from uuid import UUID

_RUN = "id agent_id person_id issue_id chat_id chain_id team_run_id trigger status reason attempt prompt output limit"
TABLES = {
    "issues": ("workspace_issue", "id key title"),
    "comments": ("workspace_comment", "id issue_id author_id body"),
    "chats": ("workspace_chat", "id"),
    "messages": ("workspace_chatmessage", "id chat_id author_id body"),
    "runs": ("runs_run", f"{_RUN} last_seq created_at claimed_at finished_at"),
    "requests": ("runs_request", "run_id comment_id message_id"),
    "refusals": ("runs_refusal", "issue_id comment_id code"),
    "stops": ("runs_chainstop", "issue_id chain_id"),
    "events": ("runs_runevent", "run_id seq kind data created_at"),
    "uses": ("runs_tooluse", "run_id tool arguments outcome"),
    "spending": ("runs_spending", "agent_id eur estimated_eur"),
    "automations": ("runs_automation", "name paused next_run_at"),
    "firings": ("runs_firing", "id cause state reason body run_id created_at"),
    "team_runs": ("runs_teamrun", "id issue_id outcome summary_id"),
    "turns": ("runs_turn", "team_run_id run_id outcome"),
}


@dataclass
class Evidence:
    stored: SimpleNamespace
    told: list  # to clients
    starts: list  # of command tools
    calls: list  # of the model
    payments: list
    struck: list  # the faults, as they happened
    agents: dict  # ids by name
    owner: str
    budget: float  # the most that Spender was given
    began_at: float
    at: float
    orphans: list = field(default_factory=list)
    deaf_pages: list = field(default_factory=list)
    ended_alone: list = field(default_factory=list)  # parts that had been up, and ended with no signal


def read_stored(system, *names):
    return SimpleNamespace(**{name: _rows(system, *TABLES[name]) for name in names or TABLES})


def _rows(system, table, columns):
    names = columns.split()
    rows = system.sql(f"SELECT {', '.join(f'"{name}"' for name in names)} FROM {table}")
    return [
        SimpleNamespace(**{name: _plain(name, value) for name, value in zip(names, row, strict=True)}) for row in rows
    ]


def _plain(name, value):
    """The same from either database."""
    if value is None:
        return None
    if name.endswith("_at"):
        return (value if isinstance(value, datetime) else datetime.fromisoformat(value).replace(tzinfo=UTC)).timestamp()
    if name.endswith("id") and not isinstance(value, int):
        return str(UUID(str(value)))
    if name == "data":
        return json.loads(value) if isinstance(value, str) else value
    if name == "prompt":
        return sha256(value.encode()).hexdigest()
    return str(value) if name == "arguments" else value


def read_starts(ledger):
    starts = {}
    for word, start, at, *rest in map(str.split, ledger.read_text().splitlines()):
        if word == "start":
            starts[start] = SimpleNamespace(id=start, at=float(at), prompt=rest[0], child=int(rest[1]), ended_at=None)
        else:
            starts[start].ended_at = float(at)
    return list(starts.values())
