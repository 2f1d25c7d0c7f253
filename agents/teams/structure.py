"""Faults in how a team's rules fit its members and each other."""

from collections.abc import Callable, Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from agents import checks
from agents.policy import OWN_TOOLS
from agents.teams.fitting import drops_every_field
from agents.teams.rules import Route, Rules
from workspace.inputs import near_miss

type Path = tuple[str | int, ...]

_NO_FIELDS = (
    "It names no field, so every field would be dropped. List them as properties: { order: { type: string } }, "
    "or let any through with additionalProperties: true."
)


def structure_faults(rules: Rules, agents: Collection[str]) -> list[tuple[Path, str]]:
    """`agents` are the slugs of the team's agents, by which `rules` names them."""
    return [*_unknown_agents(rules, agents), *_clashing_names(rules), *_cycles(rules), *_faulty_schemas(rules)]


def not_among(slug: str, agents: Collection[str]) -> str:
    return f"{slug} is not one of this team's agents.{near_miss(slug, agents)}"


def loop_in(
    routes: Mapping[str, Route], may_use: Callable[[str, str], bool] = lambda sender, name: True
) -> tuple[str, str] | None:
    """The name of a route on a loop, and the loop in words."""
    steps = [(one, route.to, name) for name, route in routes.items() for one in route.senders if may_use(one, name)]
    senders = TopologicalSorter[str]()
    for sender, recipient, _ in steps:
        senders.add(recipient, sender)
    try:
        senders.prepare()
    except CycleError as error:
        loop: list[str] = error.args[1]
        return next(name for *ends, name in steps if ends == loop[:2]), " → ".join(loop)
    return None


def _routes(rules: Rules) -> Iterator[tuple[str, str, Route]]:
    yield from (("messages", name, message) for name, message in rules.messages.items())
    yield from (("delegations", name, delegation) for name, delegation in rules.delegations.items())


def _unknown_agents(rules: Rules, agents: Collection[str]) -> Iterator[tuple[Path, str]]:
    named: list[tuple[Path, str]] = []
    for kind, name, route in _routes(rules):
        named += [((kind, name, "from", place), sender) for place, sender in enumerate(route.senders)]
        named.append(((kind, name, "to"), route.to))
    for name, key in rules.shared.items():
        named += [(("shared", name, "writers", place), writer) for place, writer in enumerate(key.writers)]
    for path, slug in named:
        if slug not in agents:
            yield path, not_among(slug, agents)


def _clashing_names(rules: Rules) -> Iterator[tuple[Path, str]]:
    """Each message and delegation is a tool of that name."""
    for kind, name, _ in _routes(rules):
        if name in OWN_TOOLS:
            yield (kind, name), f"Crewroom has a tool called {name}. Choose another name."
        elif kind == "delegations" and name in rules.messages:
            yield (kind, name), f"A message is called {name} too. Choose another name."


def _cycles(rules: Rules) -> Iterator[tuple[Path, str]]:
    if found := loop_in(rules.delegations):
        name, cycle = found
        yield ("delegations", name), f"Delegations form a cycle: {cycle}. Make one of them a message."


def _faulty_schemas(rules: Rules) -> Iterator[tuple[Path, str]]:
    schemas = [
        *((("messages", name, "payload"), message.payload) for name, message in rules.messages.items()),
        *((("delegations", name, "input"), one.input) for name, one in rules.delegations.items()),
        *((("delegations", name, "expect"), one.expect) for name, one in rules.delegations.items()),
        *((("shared", name, "schema"), key.value_schema) for name, key in rules.shared.items()),
    ]
    for path, schema in schemas:
        faults = checks.schema_faults(schema, strict=True) if schema else []
        if schema and not faults and path[-1] != "schema" and drops_every_field(schema):
            faults = [([], _NO_FIELDS)]
        yield from (((*path, *inner), why) for inner, why in faults)
