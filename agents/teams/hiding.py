"""A team's rules and scenarios without the agents that a reader can't see, and the way back after their edit."""

import re
from collections.abc import Collection, Iterator, Mapping

from pydantic import JsonValue

from agents.teams.rules import Route, Rules, SharedKey

type Scenario = dict[str, JsonValue]


def without(rules: Rules, hidden: Collection[str]) -> Rules:
    """What leads to a hidden agent, or comes only from hidden ones, is left out whole."""

    def routes[R: Route](declared: Mapping[str, R]) -> dict[str, R]:
        return {
            name: route.model_copy(update={"senders": senders})
            for name, route in declared.items()
            if route.to not in hidden and (senders := [one for one in route.senders if one not in hidden])
        }

    shared = {
        name: key.model_copy(update={"writers": writers})
        for name, key in rules.shared.items()
        if (writers := [one for one in key.writers if one not in hidden])
    }
    return rules.model_copy(
        update={"messages": routes(rules.messages), "delegations": routes(rules.delegations), "shared": shared}
    )


def unseen_names(rules: Rules, hidden: Collection[str]) -> list[tuple[str, str]]:
    """The kind and name of each thing that `without` leaves out."""
    seen, kinds = without(rules, hidden), ("messages", "delegations", "shared")
    return [(kind, name) for kind in kinds for name in getattr(rules, kind) if name not in getattr(seen, kind)]


def put_back(edited: Rules, before: Rules, hidden: Collection[str]) -> Rules:
    """All that the editor didn't see stays, except in something that they saw and removed."""
    seen = without(before, hidden)

    def merged[D: Route | SharedKey](kind: str, field: str) -> dict[str, D]:
        was, saw, now = (getattr(rules, kind) for rules in (before, seen, edited))
        kept = {}
        for name, old in was.items():
            if name not in saw or now.get(name) == saw[name]:
                kept[name] = old
            elif name in now:
                agents = [*getattr(now[name], field), *(one for one in getattr(old, field) if one in hidden)]
                kept[name] = now[name].model_copy(update={field: agents})
        return kept | {name: new for name, new in now.items() if name not in kept}

    fields = {"messages": "senders", "delegations": "senders", "shared": "writers"}
    return edited.model_copy(update={kind: merged(kind, field) for kind, field in fields.items()} if hidden else {})


def speaks_of(scenario: Scenario, names: Collection[str]) -> bool:
    """Anywhere, since its title and its scripted answers are free text."""
    if not names:
        return False
    any_of = re.compile(rf"(?i)(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-])")
    return any(map(any_of.search, _texts_in(scenario)))


def _texts_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts_in(inner)
