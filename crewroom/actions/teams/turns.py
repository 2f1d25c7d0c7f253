"""Opening, resuming and closing members' turns."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.models import Agent
from crewroom.actions import events
from crewroom.actions.start import request_runs
from crewroom.actions.teams.journal import Journal
from runs.models import Entry, Request, Run, TeamRun, Turn
from runs.principal import TeamPrincipal
from runs.states import FROM_A_TEAM, RefusalCode, RunStatus, TriggerKind
from runs.teams.delegations import as_expected, expected_of
from runs.teams.roster import leads, opening_of
from runs.teams.words import in_words
from runs.triggers import Trigger
from workspace.text import counted

_KINDS: dict[str, TriggerKind] = {
    Entry.Kind.MESSAGE: TriggerKind.MESSAGE,
    Entry.Kind.DELEGATION: TriggerKind.DELEGATION,
}


def due_from_now(team_run: TeamRun) -> datetime:
    return timezone.now() + timedelta(minutes=team_run.plan.rules.limits.max_wait_minutes)


class Turns:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._team_run = journal, journal.team_run
        self.set_going: list[Run] = []

    def open(self, agent_id: UUID, told: Sequence[Entry], caller: Turn | None = None) -> Turn:
        """Through the one gate. A turn that is refused is closed at once, and counts too, so that asking again ends."""
        team_run, by = self._team_run, self._by
        team_run.turn_count += 1
        turn = Turn(team_run=team_run, number=team_run.turn_count, round=team_run.round, agent_id=agent_id)
        turn.caller, turn.delegation = caller, told[0].name if caller else ""
        if turn.number > (most := team_run.plan.rules.limits.max_runs):
            return self._refused(turn, f"The team has used its {counted(most, 'run')}.")
        first = self._request(told[0])
        asked: dict[str, Any] = {}
        if leads(turn):
            asked = {"input": by.opening.input, "files": list(by.opening.input_files.all())}
        trigger = Trigger(
            TriggerKind(first.kind), self._agents[agent_id], first.author, team_run.issue, note=first.note, **asked
        )
        [outcome] = request_runs(by, [trigger])
        if outcome.run is None:
            is_hidden = outcome.refusal == RefusalCode.NO_ACCESS
            return self._refused(turn, f"Its Access doesn't include {by.actor.name}." if is_hidden else outcome.reason)
        turn.run, turn.due_at = outcome.run, due_from_now(team_run)
        turn.save()
        self.tell(turn, told[1:])
        if leads(turn):
            self._remind_of_the_request(outcome.run)
        self.set_going.append(outcome.run)
        return turn

    def tell(self, turn: Turn, entries: Sequence[Entry]) -> None:
        """A prompt lists requests by their time, so no two get the same."""
        now = timezone.now()
        Request.objects.bulk_create(
            self._request(entry, run=turn.run, created_at=now + timedelta(microseconds=place + 1))
            for place, entry in enumerate(entries)
        )

    def resume(self, turn: Turn) -> None:
        assert turn.run is not None
        turn.run.move_to(RunStatus.QUEUED, awaits_team=False)
        turn.due_at = due_from_now(self._team_run)
        turn.save()
        events.run_changed(turn.run)
        self.set_going.append(turn.run)

    def close(self, turn: Turn) -> Entry:
        """Of a turn whose run has ended."""
        run = turn.run
        assert run is not None
        if run.status != RunStatus.SUCCEEDED:
            outcome = Turn.Outcome.CANCELLED if run.status == RunStatus.CANCELLED else Turn.Outcome.FAILED
            if turn.was_overdue:
                outcome = Turn.Outcome.LATE if run.started_at else Turn.Outcome.ABSENT
            return self._end(turn, outcome, detail=run.reason, untrusted=run.untrusted)
        if (expected := expected_of(run)) is None:
            return self._end(turn, Turn.Outcome.SUCCEEDED, value=run.output, untrusted=run.untrusted)
        fitted = as_expected(expected, run.output)  # again, since a reviewer may have corrected it
        if fitted.faults:
            return self._end(turn, Turn.Outcome.FAILED, detail=" ".join(fitted.faults), untrusted=run.untrusted)
        return self._end(turn, Turn.Outcome.SUCCEEDED, value=fitted.value, untrusted=run.untrusted)

    def _refused(self, turn: Turn, why: str) -> Turn:
        self._end(turn, Turn.Outcome.REFUSED, detail=why)
        return turn

    def _end(self, turn: Turn, outcome: Turn.Outcome, **fields: Any) -> Entry:
        turn.outcome, turn.due_at, turn.unreported = outcome, None, not (turn.caller or leads(turn))
        turn.save()
        leader = self._team_run.plan.leader if turn.unreported else None
        entry = self._journal.add(
            Entry.Kind.RESULT if turn.caller else Entry.Kind.REPORT,
            turn=turn,
            agent_id=turn.agent_id,
            recipient_id=turn.caller.agent_id if turn.caller else leader,
            name=turn.delegation,
            outcome=outcome,
            **fields,
        )
        if turn.caller:
            self.tell(turn.caller, [entry])
        return entry

    def _request(self, entry: Entry, **fields: Any) -> Request:
        """The team speaks for a member that was refused, who may be hidden, and of a stale write."""
        is_the_teams = entry.outcome == Turn.Outcome.REFUSED or entry.kind == Entry.Kind.WRITE
        author = self._team_run.team.actor if is_the_teams or not entry.agent_id else self._agents[entry.agent_id].actor
        return Request(kind=_KINDS.get(entry.kind, TriggerKind.REPORT), author=author, note=in_words(entry), **fields)

    def _remind_of_the_request(self, run: Run) -> None:
        asked = self._by.opening.requests.exclude(kind__in=FROM_A_TEAM).filter(comment__deleted_at=None)
        copied = asked.values("kind", "author_id", "comment_id", "note", "writers", "created_at")
        Request.objects.bulk_create(Request(run=run, **request) for request in copied)

    @cached_property
    def _by(self) -> TeamPrincipal:
        person = self._team_run.person
        return TeamPrincipal(person.actor, person, team_run=self._team_run, opening=opening_of(self._team_run))

    @cached_property
    def _agents(self) -> dict[UUID, Agent]:
        agents = Agent.objects.select_related("actor", "accepted", "runtime__daemon", "workspace")
        return agents.in_bulk(list(self._team_run.plan.seat_of))
