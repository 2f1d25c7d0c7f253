"""Writing a team run's journal. Only a step of the engine does, in one transaction with all else that it decides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any
from uuid import UUID

from runs.models import Entry, TeamRun, ToolUse, Turn

REJECTED, DELIVERED = "rejected", "delivered"


class Journal:
    def __init__(self, team_run: TeamRun) -> None:
        self.team_run = team_run
        self._unsaved: list[Entry] = []

    def add(self, kind: Entry.Kind, **fields: Any) -> Entry:
        team_run = self.team_run
        team_run.entry_count += 1
        entry = Entry(team_run=team_run, number=team_run.entry_count, round=team_run.round, kind=kind, **fields)
        self._unsaved.append(entry)
        return entry

    def save(self) -> None:
        Entry.objects.bulk_create(self._unsaved)
        self._unsaved.clear()

    def new_calls(self, turns: Sequence[Turn]) -> dict[UUID | None, list[ToolUse]]:
        """By run."""
        uses: dict[UUID | None, list[ToolUse]] = defaultdict(list)
        for use in ToolUse.objects.filter(run__among=[turn.run_id for turn in turns]).order_by("created_at"):
            uses[use.run_id].append(use)
        return {turn.run_id: uses[turn.run_id][turn.calls_in_journal :] for turn in turns}

    def add_calls(self, turn: Turn, uses: Sequence[ToolUse]) -> None:
        """Without the reads that a crash cut short, which gave the agent nothing and are made again."""
        for use in _in_fixed_order(use for use in uses if use.acts or use.outcome != ToolUse.Outcome.SENT):
            about = {"turn": turn, "agent_id": turn.agent_id, "name": use.tool, "value": use.arguments}
            self.add(Entry.Kind.CALL, **about, outcome=use.outcome, detail=use.rule, untrusted=use.untrusted)
            has_failed = use.outcome in (ToolUse.Outcome.FAILED, ToolUse.Outcome.REFUSED)
            if has_failed and use.tool in self.team_run.plan.rules.messages:
                why = use.result or use.rule
                self.add(Entry.Kind.MESSAGE, **about, outcome=REJECTED, detail=why, untrusted=use.untrusted)
        turn.calls_in_journal += len(uses)

    def add_decisions(self, turn: Turn) -> None:
        """Here, and not when they are made, so that their place doesn't depend on who decided first."""
        for decision in turn.decisions:
            self.add(Entry.Kind.DECISION, turn=turn, agent_id=turn.agent_id, **decision)
        turn.decisions = []


def _in_fixed_order(uses: Iterable[ToolUse]) -> Iterator[ToolUse]:
    """A model's reads are made together, so which was first is chance."""
    for acts, together in groupby(uses, lambda use: use.acts):
        yield from sorted(together, key=lambda use: () if acts else (use.tool, str(use.arguments)))
