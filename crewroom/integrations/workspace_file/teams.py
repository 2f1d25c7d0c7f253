"""The sections on teams. Only an admin exports, and no member is hidden from one."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import F

from agents.models import Team
from agents.seen_teams import seen_teams
from crewroom.integrations.records.teams import EntryRecord, SeatRecord, TeamRecord, TeamRunRecord, TurnRecord
from crewroom.integrations.workspace_file.rows import FromRows
from runs.models import Entry, TeamRun


class TeamSections(FromRows):
    def teams(self) -> Iterator[TeamRecord]:
        teams = Team.objects.visible_to(self._by).select_related("actor").order_by("created_at")
        for seen in seen_teams(self._by, teams):
            team, seats = seen.team, [self._record(SeatRecord, seat, slug=seat.actor.slug) for seat in seen.seats]
            given = {"seats": seats, "rules": seen.rules, "scenarios": seen.scenarios, "avatar": team.actor.avatar}
            yield self._record(TeamRecord, team, id=self._out(team.pk), **given)

    def team_runs(self) -> Iterator[TeamRunRecord]:
        for team_run in (
            TeamRun.objects.visible_to(self._by).order_by("created_at").prefetch_related("turns").iterator(50)
        ):
            plan, turns = team_run.plan, team_run.turns.all()
            numbers: dict[UUID | None, int] = {turn.pk: turn.number for turn in turns}
            given: dict[str, Any] = {
                "leader": self._out(plan.leader),
                "seats": [
                    SeatRecord(actor=self._out(seat.actor), slug=seat.slug, role=seat.role) for seat in plan.seats
                ],
                "rules": plan.rules.renamed({str(seat.actor): seat.slug for seat in plan.seats}.__getitem__),
                "turns": [self._record(TurnRecord, turn, caller=numbers.get(turn.caller_id)) for turn in turns],
            }
            yield self._record(TeamRunRecord, team_run, **given)

    def journals(self) -> Iterator[EntryRecord]:
        entries = Entry.objects.visible_to(self._by).annotate(turn_number=F("turn__number"))
        for entry in entries.order_by("team_run__created_at", "number").iterator(100):
            yield self._record(EntryRecord, entry, turn=entry.turn_number)
