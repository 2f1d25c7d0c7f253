"""A team as it stood when one of its runs began. Later changes to the team don't reach that run."""

from functools import cached_property
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from agents.teams.rules import Rules


class PlannedSeat(BaseModel):
    model_config = ConfigDict(defer_build=True)

    actor: UUID
    slug: str
    name: str
    role: str
    is_person: bool


class Plan(BaseModel):
    model_config = ConfigDict(defer_build=True)

    leader: UUID
    seats: list[PlannedSeat]  # in the order in which their acts take effect
    rules: Rules  # which names agents by id
    writers: list[str]  # of the roles and descriptions

    @cached_property
    def seat_of(self) -> dict[UUID, PlannedSeat]:
        return {seat.actor: seat for seat in self.seats}

    @property
    def open_to_hand_offs(self) -> list[PlannedSeat]:
        closed = {str(self.leader), *self.rules.typed_recipients}
        return [seat for seat in self.seats if str(seat.actor) not in closed]
