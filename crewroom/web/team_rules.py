"""A team's messages, delegations and shared keys, as its page lists them."""

import json
from dataclasses import dataclass

from pydantic import JsonValue

from agents.seen_teams import SeenTeam
from workspace.models import Actor


@dataclass(frozen=True)
class Declared:
    kind: str
    glyph: str
    name: str
    description: str
    sources: list[Actor]
    recipient: Actor | None
    schemas: list[tuple[str, str]]


def declared_in(seen: SeenTeam) -> list[Declared]:
    rules, actors = seen.rules_by_id, {str(seat.actor_id): seat.actor for seat in seen.seats}
    declared = []
    for name, message in rules.messages.items():
        senders, schemas = [actors[pk] for pk in message.senders], _schemas(Payload=message.payload)
        declared.append(
            Declared("Message", "mail-open", name, message.description, senders, actors[message.to], schemas)
        )
    for name, one in rules.delegations.items():
        senders, schemas = [actors[pk] for pk in one.senders], _schemas(Input=one.input, Answer=one.expect)
        declared.append(Declared("Delegation", "reply", name, one.description, senders, actors[one.to], schemas))
    for name, key in rules.shared.items():
        writers, schemas = [actors[pk] for pk in key.writers], _schemas(Value=key.value_schema)
        declared.append(Declared("Shared key", "box", name, key.description, writers, None, schemas))
    return declared


def _schemas(**named: dict[str, JsonValue] | None) -> list[tuple[str, str]]:
    return [(label, json.dumps(schema, indent=2, ensure_ascii=False)) for label, schema in named.items() if schema]
