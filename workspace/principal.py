from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import UUID

if TYPE_CHECKING:
    from workspace.models import Actor, Member


@dataclass(frozen=True)
class Principal:
    """Who acts. An agent acts under its own name, with no more rights than the person its run is for."""

    actor: "Actor"
    member: "Member"
    signed_in: bool = False  # in a browser, as against holding a token

    @classmethod
    def of(cls, member: "Member", *, signed_in: bool = False) -> "Principal":
        return cls(member.actor, member, signed_in)

    @property
    def workspace_id(self) -> UUID:
        return self.member.workspace_id

    @property
    def is_person(self) -> bool:
        return self.actor.pk == self.member.pk
