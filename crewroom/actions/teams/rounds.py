"""The engine. It takes a step only when every open turn is at rest, so that no member's speed can matter.

A step is one transaction, worked out from rows alone. It writes what the turns did into the journal in their order,
starts what they delegated, and resumes callers. When no turn is left the round ends: writes and messages take effect.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, filterfalse
from uuid import UUID

from django.db.models import Sum

from crewroom.actions import events, webhook_news
from crewroom.actions.cancel import cancel_runs, end_run
from crewroom.actions.inbox import tell_its_person
from crewroom.actions.teams.endings import end, sum_up
from crewroom.actions.teams.journal import DELIVERED, REJECTED, Journal
from crewroom.actions.teams.people import pass_to_person
from crewroom.actions.teams.turns import Turns
from crewroom.actions.writing import writing
from runs.models import Act, Entry, Run, TeamRun, Turn
from runs.states import RunStatus
from runs.teams import standing
from runs.teams.shared import STALE, WRITTEN, held_under
from workspace.text import counted, euros

type Mail = dict[UUID, list[Entry]]


def advance(team_run_id: UUID) -> None:
    """May be called at any time, and any number of times."""
    for workspace_id in standing.workspace_if_due(team_run_id):
        with writing(workspace_id):
            while orphans := standing.orphans_of(team_run_id):
                _call_off(orphans, "The member who asked for it has stopped.")
            for team_run in standing.if_at_rest(team_run_id):
                _Step(team_run).take()


def stop(team_run: TeamRun, reason: str) -> None:
    """Inside an action's transaction. What the members did is kept, and what they asked for is not."""
    _Step(team_run).end_early(TeamRun.Outcome.STOPPED, reason)


def _call_off(run_ids: list[UUID], reason: str) -> None:
    runs = Run.objects.filter(pk__in=run_ids)
    cancel_runs(runs, reason)
    for run in runs.filter(status=RunStatus.INTERRUPTED):
        end_run(run, RunStatus.CANCELLED, reason)


@dataclass
class _Over(Exception):
    outcome: TeamRun.Outcome
    reason: str

    @classmethod
    def at(cls, limit: str) -> "_Over":
        return cls(TeamRun.Outcome.LIMIT, f"It reached its limit of {limit} with work still to do.")


class _Step:
    def __init__(self, team_run: TeamRun) -> None:
        self._team_run, self._limits = team_run, team_run.plan.rules.limits
        self._journal = Journal(team_run)
        self._turns = Turns(self._journal)
        self._acts, self._taken = standing.acts_waiting_in(team_run), list[Act]()

    def take(self) -> None:
        try:
            self._go_on()
        except _Over as over:
            self.end_early(over.outcome, over.reason)
        else:
            self._save()

    def _go_on(self) -> None:
        waiting = self._close_turns()
        self._require_leader()
        for turn in waiting:
            self._start_delegates(turn)
        awaited = set(self._team_run.turns.open().values_list("caller", flat=True)) if waiting else set()
        for turn in waiting:
            if turn.pk not in awaited:
                self._turns.resume(turn)
        while not (self._turns.set_going or self._team_run.ended_at):
            self._end_round()
        if not self._team_run.ended_at:
            self._share_out_money()
        for runtime in {run.agent.runtime for run in self._turns.set_going}:
            events.wake(runtime)

    def end_early(self, outcome: TeamRun.Outcome, reason: str) -> None:
        unfinished = self._team_run.turns.open().exclude(run__status__in=standing.OVER)
        _call_off(list(unfinished.values_list("run", flat=True)), reason)
        in_doubt = list(Run.objects.filter(turn__in=self._team_run.turns.unsettled()))
        self._close_turns()
        for run in in_doubt:  # nothing waits for the decision any more
            tell_its_person(run)
            events.run_changed(run)
        for act in self._take(lambda act: act.kind == Act.Kind.MESSAGE):
            self._add(act, Entry.Kind.MESSAGE, outcome=REJECTED, detail=act.fault or "The team's run had ended.")
        self._take(lambda _: True)
        end(self._journal, outcome, reason)
        self._save()

    def _save(self) -> None:
        self._journal.save()
        if self._taken:
            Act.objects.filter(pk__among=[act.pk for act in self._taken]).delete()
        self._team_run.save(
            update_fields=["round", "turn_count", "entry_count", "outcome", "reason", "summary", "ended_at"]
        )
        if self._team_run.ended_at:
            webhook_news.team_run_ended(self._team_run)
        events.team_run_changed(self._team_run)

    def _close_turns(self) -> list[Turn]:
        """Returns those that stay open, for their delegates."""
        turns = standing.open_turns(self._team_run.pk)
        calls, waiting = self._journal.new_calls(turns), []
        for turn in turns:
            assert turn.run is not None
            turn.team_run = turn.run.team_run = self._team_run
            self._journal.add_calls(turn, calls[turn.run_id])
            self._journal.add_decisions(turn)
            if turn.run.has_ended:
                self._turns.close(turn)
            else:
                turn.due_at = None
                turn.save()
                waiting.append(turn)
        callers = {turn.pk for turn in waiting}
        self._take(lambda act: act.kind == Act.Kind.DELEGATION and act.turn_id not in callers)
        return waiting

    def _last_turn_of_leader(self) -> Turn:
        [turn] = standing.last_turn_of(self._team_run.pk, self._team_run.plan.leader)
        return turn

    def _require_leader(self) -> None:
        turn = self._last_turn_of_leader()
        if turn.outcome not in ("", Turn.Outcome.SUCCEEDED):
            self._journal.save()
            why = turn.entries.get(kind=Entry.Kind.REPORT).detail
            if turn.outcome == Turn.Outcome.CANCELLED:
                raise _Over(TeamRun.Outcome.STOPPED, why)
            raise _Over(TeamRun.Outcome.LEADER_FAILED, f"Its leader couldn't finish. {why}")

    def _start_delegates(self, caller: Turn) -> None:
        for act in self._take(lambda act: act.kind == Act.Kind.DELEGATION and act.turn_id == caller.pk):
            assert act.recipient_id is not None
            asked = self._add(act, Entry.Kind.DELEGATION)
            if self._team_run.plan.seat_of[act.recipient_id].is_person:
                pass_to_person(caller, asked)
            else:
                self._turns.open(act.recipient_id, [asked], caller)

    def _end_round(self) -> None:
        mail, leader = self._take_effect(), self._team_run.plan.leader
        has_more_to_come = any(act.round <= self._limits.max_rounds for act in self._acts)
        hears_reports = (leader in mail or not (mail or has_more_to_come)) and bool(
            standing.any_unreported(self._team_run.pk)
        )
        if hears_reports:
            mail.setdefault(leader, [])
        if mail or has_more_to_come:
            self._require_room_for(mail)
            if hears_reports:
                mail[leader][:0] = self._take_reports()
            self._begin_round(mail)
            return
        for act in self._take(lambda _: True):
            self._add(act, Entry.Kind.MESSAGE, outcome=REJECTED, detail="It came after the team's last round.")
        sum_up(self._journal, self._last_turn_of_leader())

    def _require_room_for(self, mail: Mail) -> None:
        if self._team_run.round >= self._limits.max_rounds:
            limit = counted(self._limits.max_rounds, "round")
        elif self._team_run.turn_count + len(mail) > self._limits.max_runs:
            limit = counted(self._limits.max_runs, "run")
        else:
            return
        for entry in chain.from_iterable(mail.values()):  # which the journal hasn't saved yet
            if entry.outcome == DELIVERED:
                entry.outcome, entry.detail = REJECTED, f"The team had reached its limit of {limit}."
        raise _Over.at(limit)

    def _begin_round(self, mail: Mail) -> None:
        self._team_run.round += 1
        for seat in self._team_run.plan.seats:
            if seat.actor in mail:
                self._turns.open(seat.actor, mail[seat.actor])
        if self._team_run.plan.leader in mail:
            self._require_leader()

    def _take_effect(self) -> Mail:
        mail: Mail = defaultdict(list)
        versions: dict[str, int] = {}
        for act in self._take(lambda act: act.round <= self._team_run.round):
            if act.fault:
                self._add(act, Entry.Kind.MESSAGE, outcome=REJECTED, detail=act.fault)
            elif act.recipient_id:
                mail[act.recipient_id].append(self._add(act, Entry.Kind.MESSAGE, outcome=DELIVERED))
            elif act.name not in versions:  # each was checked against the same state, so the first write holds
                versions[act.name] = held_under(self._team_run, act.name).version + 1
                self._add(act, Entry.Kind.WRITE, outcome=WRITTEN, version=versions[act.name])
            else:
                assert act.sender_id is not None
                mail[act.sender_id].append(self._add(act, Entry.Kind.WRITE, outcome=STALE, version=versions[act.name]))
        return mail

    def _take_reports(self) -> list[Entry]:
        self._journal.save()
        reports = list(self._team_run.journal.filter(kind=Entry.Kind.REPORT, turn__unreported=True))
        self._team_run.turns.filter(unreported=True).update(unreported=False)
        return reports

    def _take(self, is_wanted: Callable[[Act], bool]) -> list[Act]:
        """From the acts that wait."""
        taken = list(filter(is_wanted, self._acts))
        self._acts = list(filterfalse(is_wanted, self._acts))
        self._taken += taken
        return taken

    def _add(self, act: Act, kind: Entry.Kind, **fields: object) -> Entry:
        is_untrusted = act.turn.run.untrusted if act.turn and act.turn.run else True
        about = {"turn": act.turn, "agent_id": act.sender_id, "recipient_id": act.recipient_id, "name": act.name}
        return self._journal.add(kind, **about, value=act.value, untrusted=is_untrusted, **fields)

    def _share_out_money(self) -> None:
        """In equal parts and beforehand, so that none gets more for being quicker."""
        if (most := self._limits.max_cost_eur) is None:
            return
        rate, runs = self._team_run.workspace.eur_per_usd, self._turns.set_going
        left = most - rate * (self._team_run.runs.aggregate(usd=Sum("billed_usd"))["usd"] or 0)
        if left < 0.005:
            raise _Over.at(euros(most))
        for run in runs:
            run.update(cap_eur=run.billed_usd * rate + left / len(runs))
