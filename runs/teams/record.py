"""The turns, journal and shared state of one team run, as its reader gets them. The page and the API both read this."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from pydantic import JsonValue

from runs.models import Entry, Run, TeamRun, Turn
from runs.models.teams import EntryQuerySet, held_up
from runs.reasons import obstacle_to, reason_of
from runs.states import RunStatus
from runs.teams.shared import WRITTEN
from runs.teams.sight import sights_of
from workspace.principal import Principal


@dataclass(frozen=True)
class SharedValue:
    value: JsonValue = None
    version: int = 0
    round: int | None = None
    writer: UUID | None = None
    withheld: bool = False  # its writer is hidden from the reader


class TeamRecord:
    def __init__(self, by: Principal, team_run: TeamRun) -> None:
        self.by, self.team_run = by, team_run
        [self.sight] = sights_of(by, [team_run])

    @cached_property
    def turns(self) -> list[Turn]:
        """Each with its run from `for_cards()`."""
        sight, taken = self.sight, self.team_run.turns.all()[: len(self.sight.taken)]  # more may have come since
        turns = [turn for turn in taken if sight.shows(turn.agent_id, turn.run_id)]
        runs = {run.pk: run for run in Run.objects.visible_to(self.by).for_cards().filter(team_run=self.team_run)}
        for turn in turns:
            turn.run = runs.get(turn.run_id) if turn.run_id else None
        return turns

    @property
    def opening(self) -> Run | None:
        """The run that holds the request, if the reader may read it."""
        return next((turn.run for turn in self.turns if turn.number == 1 and turn.run and turn.run.readable), None)

    @property
    def summary(self) -> Run | None:
        return next((turn.run for turn in self.turns if turn.run and turn.run_id == self.team_run.summary_id), None)

    @property
    def journal(self) -> EntryQuerySet:
        return Entry.objects.visible_to(self.by).filter(team_run=self.team_run)

    def reason_of(self, turn: Turn) -> str:
        if turn.agent_id not in self.sight.watched:
            return ""
        return self._why_unanswered.get(turn.pk) or (reason_of(turn.run) if turn.run else "")

    @cached_property
    def stuck(self) -> set[UUID]:
        """The turns that only a person, or a provider's quota, can move on."""
        waiting = set(self.team_run.turns.open().filter(held_up()).values_list("pk", flat=True))
        return {
            turn.pk
            for turn in self.turns
            if turn.run and turn.run.readable
            if turn.pk in waiting or (turn.run.status == RunStatus.QUEUED and obstacle_to(turn.run.agent))
        }

    @cached_property
    def writes(self) -> list[tuple[str, SharedValue]]:
        """Each that took effect, with its key."""
        return [
            (entry.name, SharedValue(entry.value, entry.version, entry.round, entry.agent_id))
            if entry.agent_id in self.sight.watched
            else (entry.name, SharedValue(version=entry.version, round=entry.round, withheld=True))
            for entry in self.team_run.journal.filter(kind=Entry.Kind.WRITE, outcome=WRITTEN)
        ]

    @property
    def shared(self) -> dict[str, SharedValue]:
        return dict.fromkeys(self.team_run.plan.rules.shared, SharedValue()) | dict(self.writes)

    @cached_property
    def _why_unanswered(self) -> dict[UUID | None, str]:
        ends = self.team_run.journal.filter(kind__in=(Entry.Kind.RESULT, Entry.Kind.REPORT))
        return dict(ends.exclude(detail="").values_list("turn", "detail"))
