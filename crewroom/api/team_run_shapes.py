"""What the API says of a team's run. A member that is hidden from the reader is null wherever it would be named."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel, JsonValue

from agents.teams.plan import PlannedSeat
from agents.teams.rules import Limits
from crewroom.shapes import RunShape, Shape, TeamRunShape
from runs.models import Entry, Turn
from runs.states import RunStatus
from runs.teams.record import SharedValue, TeamRecord
from runs.teams.sight import Sight


class TeamMemberShape(BaseModel, defer_build=True):
    id: UUID
    slug: str
    name: str
    role: str
    is_leader: bool
    is_person: bool

    @classmethod
    def of(cls, seat: PlannedSeat, sight: Sight) -> Self:
        role, is_leader = sight.role_of(seat), seat.actor == sight.team_run.plan.leader
        return cls(
            id=seat.actor, slug=seat.slug, name=seat.name, role=role, is_leader=is_leader, is_person=seat.is_person
        )


class TurnShape(Shape):
    id: UUID
    round: int
    agent: UUID
    run: UUID | None  # null if it couldn't be started
    caller: UUID | None  # the turn that waits for it
    status: RunStatus | None
    outcome: Turn.Outcome | None  # null until the journal has its end
    reason: str
    is_stuck: bool  # it can't go on by itself, for its reason
    awaits_team: bool = False
    untrusted: bool | None = None
    cost_eur: float | None = None

    @classmethod
    def all_in(cls, record: TeamRecord) -> list[Self]:
        shown, shapes = {turn.pk for turn in record.turns}, []
        for turn in record.turns:
            run = turn.run
            own = {"awaits_team": False, "untrusted": None, "cost_eur": None}
            own = {name: getattr(run, name) for name in own} if run and run.readable else own
            caller = turn.caller_id if turn.caller_id in shown else None
            state = {"status": run and run.status, "outcome": turn.outcome or None, "reason": record.reason_of(turn)}
            shapes.append(cls.of(turn, caller=caller, is_stuck=turn.pk in record.stuck, **state, **own))
        return shapes


class TeamRunDetailShape(TeamRunShape):
    input: JsonValue
    output: JsonValue  # the leader's summary
    limits: Limits
    members: list[TeamMemberShape]
    shared: dict[str, SharedValue]
    turns: list[TurnShape]

    @classmethod
    def recorded(cls, record: TeamRecord) -> Self:
        sight, plan = record.sight, record.team_run.plan
        return cls.seen(
            sight,
            input=record.opening.input if record.opening else None,
            output=RunShape.of(record.summary).output if record.summary else None,
            limits=plan.rules.limits,
            members=[TeamMemberShape.of(seat, sight) for seat in plan.seats if sight.named(seat.actor)],
            shared=record.shared,
            turns=TurnShape.all_in(record),
        )


class JournalEntryShape(Shape):
    number: int
    round: int
    kind: Entry.Kind
    turn: UUID | None
    agent: UUID | None
    recipient: UUID | None
    name: str
    value: JsonValue
    version: int
    outcome: str
    detail: str
    untrusted: bool | None
    created_at: datetime

    @classmethod
    def all_of(cls, sight: Sight, entries: Sequence[Entry]) -> list[Self]:
        return [
            cls.of(
                entry,
                turn=entry.turn_id if sight.named(entry.agent_id) else None,
                agent=sight.named(entry.agent_id),
                recipient=sight.named(entry.recipient_id),
                detail=sight.detail_of(entry),
                untrusted=entry.untrusted if entry.agent_id is None or entry.agent_id in sight.watched else None,
            )
            for entry in entries
        ]
