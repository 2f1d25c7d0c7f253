"""What would keep a team's members from their work."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from uuid import UUID

from agents.config import Access
from agents.models import Agent
from agents.policy import Passage
from agents.teams.rules import HAND_OFF, WRITE_SHARED, Rules
from workspace.models import Actor


def warnings_of(agent: Agent, leader: Agent | None) -> list[str]:
    """Takes agents from `with_details()`."""
    is_leader = agent == leader
    if agent.archived:
        return [f"{agent.name} is archived, so the team {"can't run" if is_leader else 'works without it'}."]
    warnings = warnings_of_access(agent, leader)
    if agent.runtime is None:
        then = "the team's runs wait" if is_leader else "the team waits for it, then goes on without it"
        warnings.append(f"{agent.name} has no runtime. Until it is given one, {then}.")
    # The domain is reserved, so no server can be there. The catalogue's teams come with such addresses.
    if unset := [one.name for one in agent.config.mcp_servers if str(urlsplit(one.url).hostname).endswith(".example")]:
        warnings.append(f"{agent.name} has only a sample address for {' and '.join(unset)}. Give one in its settings.")
    return warnings


def warnings_of_access(agent: Agent, leader: Agent | None) -> list[str]:
    if not (leader and _is_narrower(agent, leader)):
        return []
    others = len(set(agent.config.allowed_members) - {agent.owner_id}) * (agent.config.access == Access.SPECIFIC)
    who = agent.owner.actor.name + (f" and {others} more" if others else "")
    return [
        f"{agent.name}'s Access is narrower than the leader's: only {who} may run it. "
        "For anyone else, the team works without it."
    ]


def warnings_of_policy(agent: Agent, rules: Rules, led: Iterable[UUID]) -> list[str]:
    """`rules` name agents by id. `led` are the team's members, if this one leads them."""
    own = str(agent.pk)
    needs = {name: "send that message" for name, one in rules.messages.items() if own in one.senders}
    needs |= {name: "delegate that" for name, one in rules.delegations.items() if own in one.senders}
    if any(own in key.writers for key in rules.shared.values()):
        needs[WRITE_SHARED] = "write its shared keys"
    if {str(member) for member in led} - {own, *rules.typed_recipients}:
        needs[HAND_OFF] = "hand a task to a member"
    return [
        f"{agent.name}'s policy forbids {tool}, so it can't {deed}."
        for tool, deed in needs.items()
        if agent.accepted_version.config.passage_of(tool) == Passage.NEVER
    ]


def warnings_of_person(person: Actor, leader: Agent | None) -> list[str]:
    allowed = _people_of(leader) if leader else None
    if allowed is None or person.pk in allowed:
        return []
    return [f"The leader's Access doesn't include {person.name}, so a reply from them won't start the team."]


def _is_narrower(agent: Agent, leader: Agent) -> bool:
    own, leaders = _people_of(agent), _people_of(leader)
    return own is not None and (leaders is None or not leaders <= own)


def _people_of(agent: Agent) -> set[UUID] | None:
    """None is everyone."""
    config = agent.config
    if config.access == Access.WORKSPACE:
        return None
    return {agent.owner_id, *(config.allowed_members if config.access == Access.SPECIFIC else ())}
