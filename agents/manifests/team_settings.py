"""A team as it is and as a manifest wants it, in one form, so that the two can be compared."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from agents.manifests.outcome import TeamChange
from agents.manifests.team_definition import TeamManifest
from agents.seen_teams import SeenTeam
from agents.teams.forms import NewSeat
from agents.teams.rules import Rules
from agents.teams.scenarios import Scenario
from workspace.models import Actor, Member
from workspace.principal import Principal
from workspace.text import fold

_BY_NAME = ("messages", "delegations", "shared")


@dataclass(frozen=True)
class TeamSettings:
    name: str
    avatar: str
    description: str
    leader: Actor | None  # unless it is hidden
    members: list[tuple[Actor, str]]  # with their roles
    rules: Rules  # which name agents by slug
    scenarios: list[Scenario]

    @classmethod
    def seen(cls, by: Principal, seen: SeenTeam) -> Self:
        team, people = seen.team, set(Member.objects.visible_to(by).values_list("pk", flat=True))
        members = [(seat.actor, seat.role) for seat in seen.seats if seat.actor.is_agent or seat.actor_id in people]
        scenarios = [Scenario.model_validate(one) for one in seen.scenarios]
        return cls(team.name, team.actor.avatar, team.description, seen.leader, members, seen.rules, scenarios)

    @classmethod
    def wanted(cls, manifest: TeamManifest, leader: Actor | None, members: list[tuple[Actor, str]]) -> Self:
        spec = manifest.spec
        if leader and leader not in dict(members):
            members = [(leader, ""), *members]
        slugs = {fold(actor.slug): actor.slug for actor, _ in members}
        rules = spec.renamed(lambda name: slugs.get(fold(name), name))
        return cls(manifest.metadata.name, spec.avatar, spec.description, leader, members, rules, spec.scenarios)

    def as_spec(self) -> dict[str, Any]:
        spec = {
            "avatar": self.avatar,
            "description": self.description,
            "leader": self.leader and self.leader.slug,
            "members": [
                {"agent" if actor.is_agent else "person": actor.slug} | ({"role": role} if role else {})
                for actor, role in self.members
            ],
            **self.rules.model_dump(mode="json", exclude_defaults=True),
            "scenarios": [_as_read(scenario) for scenario in self.scenarios],
        }
        return {name: value for name, value in spec.items() if value}

    def as_changes(self) -> dict[str, Any]:
        """As `TeamChanges` takes them."""
        return {
            **{name: getattr(self, name) for name in ("name", "avatar", "description", "scenarios")},
            **{name: getattr(self.rules, name) for name in Rules.model_fields},
            "leader": self.leader and self.leader.pk,
            "members": [NewSeat(member=actor.pk, role=role) for actor, role in self.members],
        }

    def changes_from(self, before: Self | None, slug: str) -> list[TeamChange]:
        old, new = dict(before._fields() if before else ()), dict(self._fields())
        return [
            TeamChange(team=slug, field=name, before=old.get(name), after=new.get(name))
            for name in new | old
            if json.dumps(old.get(name), sort_keys=True) != json.dumps(new.get(name), sort_keys=True)  # true is not 1
        ]

    def _fields(self) -> Iterable[tuple[str, Any]]:
        yield "name", self.name
        for field, value in self.as_spec().items():
            if field in _BY_NAME:
                yield from ((f"{field}.{name}", one) for name, one in value.items())
            else:
                yield field, value


def _as_read(scenario: Scenario) -> dict[str, Any]:
    """The API keeps a null that stands for nothing, and the reader leaves it out."""
    written = scenario.as_written()
    for part in (written.get("expect", {}), *(step for steps in written.get("model", {}).values() for step in steps)):
        for name in [name for name, value in part.items() if value is None and name not in ("returns", "answer")]:
            del part[name]
    return written
