"""The tools of a member's turn: one for each declared message and delegation, hand-offs, and the shared state."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field, JsonValue

from agents.teams.rules import HAND_OFF, READ_SHARED, WRITE_SHARED, Rules
from crewroom.actions.teams import acts
from crewroom.tools.tool import schema_of
from runs.models import Run
from runs.principal import RunPrincipal
from runs.teams.roster import hand_off_choices, leads, seat_called
from workspace.inputs import Body, Input, parse
from workspace.principal import Principal

_DELEGATED = "It starts when you end your turn. Do so once you have passed on all you need, and you get the result."


@dataclass(frozen=True)
class TeamTool:
    name: str
    description: str
    input_schema: dict[str, Any]
    function: Callable[[RunPrincipal, dict[str, Any]], JsonValue]
    is_offered: bool  # a call of one that isn't is refused with the rule that says why
    read_only: bool = False

    def call(self, by: Principal, arguments: dict[str, Any]) -> JsonValue:
        return self.function(RunPrincipal.required(by), arguments)

    def plain(self, by: RunPrincipal, arguments: dict[str, Any]) -> dict[str, Any]:
        """As a policy's conditions read them."""
        if self.name != HAND_OFF or by.run.team_run is None:
            return arguments
        seat = seat_called(parse(HandOff, arguments).member, hand_off_choices(by.run.team_run))
        return arguments | {"member": seat.slug} if seat else arguments


class HandOff(Input):
    member: str = Field(max_length=100, description="The member's slug.")
    task: Body = Field(description="What you need from them. They can read the issue, but not this conversation.")


class Key(Input):
    key: str = Field(max_length=100)


class Write(Key):
    value: Any = Field(description="The key's whole new value.")
    version: int = Field(0, ge=0, description="As read_shared gave it.")


def team_tools(run: Run) -> list[TeamTool]:
    if run.team_run is None:
        return []
    rules, own = run.team_run.plan.rules, str(run.agent_id)
    tools = [
        TeamTool(
            name,
            f"{message.description} Sends this message to a member of your team, for the next round.".strip(),
            message.payload | {"type": "object"},
            partial(_send, name),
            is_offered=own in message.senders,
        )
        for name, message in rules.messages.items()
    ]
    tools += [
        TeamTool(
            name,
            f"{delegation.description} Asks this of a member of your team. End your turn to get the result.".strip(),
            delegation.input | {"type": "object"},
            partial(_delegate, name),
            is_offered=own in delegation.senders,
        )
        for name, delegation in rules.delegations.items()
    ]
    run.turn.team_run = run.team_run
    slugs = ", ".join(seat.slug for seat in hand_off_choices(run.team_run)) if leads(run.turn) else ""
    said = f"Hands a task to a member of your team. End your turn to get their answer. You can hand off to: {slugs}."
    return [*tools, TeamTool(HAND_OFF, said, schema_of(HandOff), _hand_off, bool(slugs)), *_on_shared(rules, own)]


def _on_shared(rules: Rules, own: str) -> list[TeamTool]:
    keys = " ".join(
        f"{name}: {key.description}" if key.description else f"{name}." for name, key in rules.shared.items()
    )
    schemas = {name: key.value_schema for name, key in rules.shared.items() if own in key.writers}
    reading = f"Reads a key of the team's shared state, as it stood when this round began. The keys: {keys}"
    writing = (
        "Replaces a key of the team's shared state at this round's end. Read it first. "
        f"Your keys, each with its JSON Schema: {json.dumps(schemas, ensure_ascii=False)}"
    )
    return [
        TeamTool(READ_SHARED, reading, schema_of(Key), _read, is_offered=bool(keys), read_only=True),
        TeamTool(WRITE_SHARED, writing, schema_of(Write), _write, is_offered=bool(schemas)),
    ]


def _send(name: str, by: RunPrincipal, payload: dict[str, Any]) -> JsonValue:
    sent = acts.send_message(by=by, name=name, payload=payload).value
    return "It is sent, and arrives in the next round." + (
        "" if sent == payload else f" It holds only: {json.dumps(sent)}"
    )


def _delegate(name: str, by: RunPrincipal, given: dict[str, Any]) -> JsonValue:
    acts.delegate(by=by, name=name, given=given)
    return _DELEGATED


def _hand_off(by: RunPrincipal, arguments: dict[str, Any]) -> JsonValue:
    acts.hand_off(by=by, **parse(HandOff, arguments).model_dump())
    return _DELEGATED


def _read(by: RunPrincipal, arguments: dict[str, Any]) -> JsonValue:
    held = acts.read_shared(by=by, key=parse(Key, arguments).key)
    return {"value": held.value, "version": held.version}


def _write(by: RunPrincipal, arguments: dict[str, Any]) -> JsonValue:
    acts.write_shared(by=by, **parse(Write, arguments).model_dump())
    return "It takes effect at this round's end, unless another member's write comes first. Then you will be told."
