"""Whether a team's rules and its agents' own settings work together. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from agents.config import AgentConfig
from agents.manifests.declared import DeclaredTeam
from agents.manifests.faults import Fault, Path
from agents.policy import Passage
from agents.teams.rules import HAND_OFF, WRITE_SHARED
from agents.teams.structure import loop_in, not_among


@dataclass(frozen=True)
class Fit:
    team: DeclaredTeam
    configs: Mapping[str, AgentConfig]  # by slug; an agent that isn't here is taken to have no policy

    def faults(self) -> Iterator[Fault]:
        spec = self.team.spec
        for name, delegation in spec.delegations.items():
            advice = "Allow it there, or take that agent out of from."
            yield from self._forbidden(("delegations", name, "from"), delegation.senders, name, advice)
        for place, scenario in enumerate(spec.scenarios if self._has_all("scenarios") else ()):
            for slug in (slug for slug in scenario.model if slug not in spec.agents):
                yield self.team.fault(("scenarios", place, "model", slug), not_among(slug, spec.agents))

    def warnings(self) -> Iterator[Fault]:
        spec = self.team.spec
        for name, message in spec.messages.items():
            yield from self._forbidden(("messages", name, "from"), message.senders, name, "So it can't send it.")
        for name, key in spec.shared.items():
            yield from self._forbidden(("shared", name, "writers"), key.writers, WRITE_SHARED, "So it can't write.")
        yield from self._loop()
        yield from self._expectations()
        if spec.leader and self._has_all("messages", "delegations"):
            yield from self._reach()

    def _has_all(self, *fields: str) -> bool:
        return self.team.has_all_members and not self.team.faulty & set(fields)

    def _may(self, slug: str, tool: str) -> bool:
        return slug not in self.configs or self.configs[slug].passage_of(tool) != Passage.NEVER

    def _forbidden(self, path: Path, callers: list[str], tool: str, advice: str) -> Iterator[Fault]:
        for place, slug in enumerate(callers):
            if not self._may(slug, tool):
                yield self.team.fault((*path, place), f"{slug}'s policy forbids {tool}. {advice}")

    def _loop(self) -> Iterator[Fault]:
        spec = self.team.spec
        if found := loop_in(spec.messages, self._may):
            name, loop = found
            bound = f"If its agents go on, max_rounds ends it, after {spec.limits.max_rounds}."
            yield self.team.fault(("messages", name), f"Messages form a loop: {loop}. {bound}")

    def _reach(self) -> Iterator[Fault]:
        spec = self.team.spec
        closed, hands_off = {spec.leader, *spec.typed_recipients}, self._may(spec.leader, HAND_OFF)
        is_open = [member.agent not in closed for member in spec.members]
        if any(is_open) and not hands_off:
            message = f"{spec.leader}'s policy forbids {HAND_OFF}, so it can hand no task to a member."
            yield self.team.fault(("leader",), message)
        reached = {spec.leader, *(member.agent for member in spec.members if hands_off and member.agent not in closed)}
        routes = [*spec.messages.items(), *spec.delegations.items()]
        while more := {
            route.to
            for name, route in routes
            if route.to not in reached and any(slug in reached and self._may(slug, name) for slug in route.senders)
        }:
            reached |= more
        for place, member in enumerate(spec.members):
            if member.agent not in reached:
                why = (
                    "Only a hand-off could."
                    if is_open[place]
                    else "It takes only what is declared for it, and no member that gets a turn may send that."
                )
                yield self.team.fault(("members", place), f"Nothing can reach {member.agent or member.person}. {why}")

    def _expectations(self) -> Iterator[Fault]:
        for name, delegation in self.team.spec.delegations.items():
            own = self.configs[delegation.to].output_schema if delegation.to in self.configs else None
            if clash := _clash(delegation.expect, own, "the answer") or _clash(own, delegation.expect, "the answer"):
                message = f"This contradicts {delegation.to}'s own output_schema: {clash}."
                yield self.team.fault(("delegations", name, "expect"), message)


def _clash(one: JsonValue, other: JsonValue, place: str) -> str:
    """Only what is plain to see: types, lists of values, and a required field that the other rules out."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return ""
    if (mine := _types(one)) and (theirs := _types(other)) and not mine & theirs:
        return f"they give {place} different types"
    options, others = one.get("enum"), other.get("enum")
    if isinstance(options, list) and isinstance(others, list) and not any(option in others for option in options):
        return f"no value of {place} is in both"
    fields, known = (found if isinstance(found := side.get("properties"), dict) else {} for side in (one, other))
    is_closed = other.get("additionalProperties") is False and "patternProperties" not in other
    for name in map(str, required) if is_closed and isinstance(required := one.get("required"), list) else ():
        if name not in known:
            return f"one requires {name}, which the other rules out"
    inner = [_clash(field, known.get(name), name) for name, field in fields.items()]
    return next(filter(None, [*inner, _clash(one.get("items"), other.get("items"), f"the items of {place}")]), "")


def _types(schema: dict[str, JsonValue]) -> set[str]:
    given = schema.get("type", [])
    return {"number" if name == "integer" else str(name) for name in (given if isinstance(given, list) else [given])}
