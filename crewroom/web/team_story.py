"""A team's run in order: its journal, and then what its members have done that the journal doesn't have yet."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from crewroom.web.team_marks import PENDING, Arrow, Call, Part
from runs.models import Act, Entry, ToolUse, Turn
from runs.teams.record import TeamRecord
from workspace.models import Actor
from workspace.tokens import digest

ROUNDS_END = 10**6  # the level at which writes and messages take effect
MOST_CALLS = 600  # on the page, shared out among the cards
_STOPPED = (ToolUse.Outcome.REFUSED, ToolUse.Outcome.FAILED)

type Place = tuple[int, int]  # a round, and a level in it


class Story:
    def __init__(self, record: TeamRecord) -> None:
        self._record, self._sight = record, record.sight
        self._turns = {turn.pk: turn for turn in record.turns}
        self.actors = Actor.objects.in_bulk([pk for pk in record.team_run.plan.seat_of if self._sight.named(pk)])
        self.arrows: dict[Place, list[Arrow]] = defaultdict(list)
        self.parts = {turn.pk: [Part(turn, self.actors[turn.agent_id], 1, 0)] for turn in record.turns}
        self.refusals = 0
        self._alike: Counter[str] = Counter()
        self._entered_at: dict[str, datetime] = {}  # by what was said: when the journal last took it
        self._answered: dict[UUID, tuple[int, Entry]] = {}  # callers, with the level at which each goes on
        self._unasked: dict[tuple[UUID | None, UUID | None], deque[Turn]] = defaultdict(deque)
        for turn in record.turns:
            self._unasked[turn.caller_id, turn.agent_id].append(turn)
        # Before the journal, or one that moves there meanwhile would be in neither.
        acts = list(record.team_run.acts.filter(turn__isnull=False).order_by("turn__number", "place"))
        for entry in record.journal.exclude(kind__in=(Entry.Kind.CALL, Entry.Kind.END)):
            self._take(entry)
        awaited = {turn.caller_id for turn in record.turns if not turn.outcome}
        for turn in record.turns:
            if not (turn.outcome or turn.pk in awaited):
                self._go_on(turn.pk)
            last = self.parts[turn.pk][-1]
            last.is_last, last.reason = True, record.reason_of(turn)
            last.decisions += [decision["detail"] for decision in turn.decisions if turn.run and turn.run.readable]
        self._add_calls()
        self._add_acts(acts)

    def _take(self, entry: Entry) -> None:
        kinds, level = Entry.Kind, ROUNDS_END
        if entry.kind in (kinds.DELEGATION, kinds.RESULT, kinds.REPORT, kinds.DECISION):
            self._go_on(entry.turn_id)
        if entry.kind == kinds.DECISION and entry.turn_id in self.parts:
            self.parts[entry.turn_id][-1].decisions.append(entry.detail)
        if entry.kind in (kinds.DELEGATION, kinds.RESULT):
            level = self._level_of(entry.turn_id)
        if entry.kind == kinds.DELEGATION and (asked := self._unasked[entry.turn_id, entry.recipient_id]):
            self.parts[asked.popleft().pk][0].level = level + 1
        turn = self._turns.get(entry.turn_id) if entry.turn_id else None
        if entry.kind == kinds.RESULT and turn and turn.run and turn.caller_id:
            earlier = self._answered.get(turn.caller_id, (0, entry))[0]
            self._answered[turn.caller_id] = max(earlier, level + 1), entry
        if entry.recipient_id or entry.kind == kinds.WRITE:  # a message that didn't fit is drawn from its call
            sender, detail = entry.agent_id, self._sight.detail_of(entry)
            is_untrusted = entry.untrusted and sender in self._sight.watched
            arrow = self._arrow(entry, sender, entry.outcome, detail, is_untrusted)
            self._put((entry.round, level), entry.turn_id, arrow)
            self._entered_at[_said(entry.turn_id, entry)] = entry.created_at

    def _go_on(self, turn_id: UUID | None) -> None:
        if turn_id in self.parts and turn_id in self._answered:
            (level, result), parts = self._answered.pop(turn_id), self.parts[turn_id]
            parts.append(Part(parts[0].turn, parts[0].agent, len(parts) + 1, level, since=result.created_at))

    def _level_of(self, turn_id: UUID | None) -> int:
        return self.parts[turn_id][-1].level if turn_id in self.parts else 0

    def _add_calls(self) -> None:
        """From the runs' own record, which has each call at once. Refusals are the last to be left out."""
        parts = {turn.run_id: self.parts[turn.pk] for turn in self._turns.values() if turn.run and turn.run.readable}
        uses = ToolUse.objects.filter(run__team_run=self._record.team_run).order_by("created_at")
        made: dict[str, list[tuple[Part, UUID, bool]]] = defaultdict(list)
        for pk, run_id, outcome, at in uses.values_list("pk", "run", "outcome", "created_at"):
            if run_id in parts:
                part = next(part for part in reversed(parts[run_id]) if not part.since or part.since <= at)
                made[part.id].append((part, pk, outcome in _STOPPED))
                part.more_calls += 1
                if outcome == ToolUse.Outcome.REFUSED:
                    self.refusals += 1
                    for each in parts[run_id]:
                        each.had_refusal = True
        most = min(max(MOST_CALLS // (len(made) or 1), 2), 12)
        kept = (sorted(calls, key=lambda call: call[2])[-most:] for calls in made.values())
        shown = {pk: part for calls in kept for part, pk, _ in calls}
        for use in uses.filter(pk__in=list(shown)).defer("links"):
            part = shown[use.pk]
            part.calls.append(Call(use))
            part.more_calls -= 1
            if use.outcome in _STOPPED and use.tool in self._record.team_run.plan.rules.messages:
                said = (use.arguments, "rejected", use.result or use.rule, use.untrusted, use.run_id)
                rejected = Arrow(Entry.Kind.MESSAGE, use.tool, part.agent, None, *said)
                self._put((part.turn.round, part.level), part.turn.pk, rejected)

    def _add_acts(self, acts: Iterable[Act]) -> None:
        for act in acts:
            if (entered_at := self._entered_at.get(_said(act.turn_id, act))) and entered_at >= act.created_at:
                continue
            if act.turn_id in self._turns and (run := self._turns[act.turn_id].run) and run.readable:
                level = self._level_of(act.turn_id) if act.kind == Act.Kind.DELEGATION else ROUNDS_END
                self._put((act.round, level), act.turn_id, self._arrow(act, act.sender_id, PENDING, "", run.untrusted))

    def _arrow(self, of: Act | Entry, sender: UUID | None, outcome: str, detail: str, untrusted: bool) -> Arrow:
        turn = self._turns.get(of.turn_id) if of.turn_id else None
        run_id = turn.run_id if turn and turn.run and turn.run.readable else None
        parties = (self.actors.get(pk) if pk else None for pk in (sender, of.recipient_id))
        return Arrow(of.kind, of.name, next(parties), next(parties), of.value, outcome, detail, untrusted, run_id)

    def _put(self, place: Place, turn_id: UUID | None, arrow: Arrow) -> None:
        """Its id stays the same as it moves into the journal, so that it stays open in the reader's page."""
        said = _said(turn_id, arrow)
        self._alike[said] += 1
        arrow.id = f"arrow-{said}-{self._alike[said]}"
        self.arrows[place].append(arrow)


def _said(turn_id: UUID | None, by: Act | Entry | Arrow) -> str:
    return digest(json.dumps([str(turn_id), by.kind, by.name, by.value]))[:12]
