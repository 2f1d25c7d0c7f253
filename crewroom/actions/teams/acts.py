"""What a member asks for with the team's tools. It is checked now, and takes effect when the others are done."""

import json
from uuid import UUID

from pydantic import JsonValue

from agents.contract import check_nesting
from agents.teams.fitting import misfits, without_extras
from agents.teams.rules import HAND_OFF, Route
from crewroom.actions import events
from crewroom.actions.taint import distrust
from crewroom.actions.writing import acting
from crewroom.masking import Masker, map_strings
from runs.models import Act, TeamRun, Turn
from runs.principal import RunPrincipal
from runs.teams.roster import hand_off_choices, leads, seat_called
from runs.teams.shared import Held, held_under
from workspace.errors import Conflict, Forbidden, Invalid, NotFound, Problem, TooLarge
from workspace.inputs import near_miss
from workspace.text import counted, without_nul

MAX_VALUE = 100_000  # characters of JSON
MAX_ACTS = 200  # of one turn, at a time


def send_message(*, by: RunPrincipal, name: str, payload: JsonValue) -> Act:
    """The sender is whoever holds the token, whatever the payload says."""
    with acting(by):
        turn = _turn_of(by)
        recipient, value = _as_message(turn.team_run, by.actor.pk, name, _passable(by, payload))
        return _keep(turn, Act.Kind.MESSAGE, name, value, recipient=recipient)


def put_in_message(team_run: TeamRun, *, sender: str, name: str, payload: JsonValue, round: int) -> Act:
    """A scenario's, as if the member with this slug had sent it in that round. It meets the same checks."""
    seats = {seat.slug: seat.actor for seat in team_run.plan.seats}
    act = Act(team_run=team_run, round=round, place=team_run.acts.count(), kind=Act.Kind.MESSAGE, name=name[:40])
    act.sender_id, act.value = seats.get(sender), payload
    try:
        act.recipient_id, act.value = _as_message(team_run, act.sender_id, name, payload)
    except Problem as problem:
        act.fault = problem.message
    act.save()
    return act


def delegate(*, by: RunPrincipal, name: str, given: JsonValue) -> Act:
    with acting(by):
        turn = _turn_of(by)
        if (declared := turn.team_run.plan.rules.delegations.get(name)) is None:
            raise NotFound(f"This team declares no delegation called {name}.")
        value = _fitted(declared, by.actor.pk, name, declared.input, _passable(by, given))
        _refuse_past_limit(turn.team_run)
        return _keep(turn, Act.Kind.DELEGATION, name, value, recipient=UUID(declared.to))


def hand_off(*, by: RunPrincipal, member: str, task: str) -> Act:
    """The leader's own way to delegate, in free text, to a member for whom nothing is declared."""
    with acting(by):
        turn = _turn_of(by)
        if not leads(turn):
            raise Forbidden("Refused: only the team's leader hands off.")
        seats = hand_off_choices(turn.team_run)
        if (seat := seat_called(member, seats)) is None:
            raise Invalid.at("member", f"You can hand off to: {', '.join(seat.slug for seat in seats) or 'no one'}.")
        _refuse_past_limit(turn.team_run)
        return _keep(turn, Act.Kind.DELEGATION, HAND_OFF, _passable(by, task), recipient=seat.actor)


def read_shared(*, by: RunPrincipal, key: str) -> Held:
    team_run = _turn_of(by).team_run
    _require_key(team_run, key)
    distrust(by.run, "its team's shared state")
    return held_under(team_run, key)


def write_shared(*, by: RunPrincipal, key: str, value: JsonValue, version: int) -> Act:
    with acting(by):
        turn = _turn_of(by)
        _require_key(turn.team_run, key)
        declared, value = turn.team_run.plan.rules.shared[key], _passable(by, value)
        if str(by.actor.pk) not in declared.writers:
            raise Forbidden(f"Refused: you are not among the writers of {key}.")
        if faults := misfits(declared.value_schema, value, whole="The value"):
            raise Invalid(f"Refused: this doesn't fit the schema of {key}. {' '.join(faults)}")
        if version != held_under(turn.team_run, key).version:
            raise Conflict(f"Refused: this write is based on a stale read of {key}. Read it again.")
        turn.acts.filter(kind=Act.Kind.WRITE, name=key).delete()
        return _keep(turn, Act.Kind.WRITE, key, value, version=version)


def _turn_of(by: RunPrincipal) -> Turn:
    if (
        turn := Turn.objects.select_related("team_run").defer("team_run__stored_plan").filter(run=by.run.pk).first()
    ) is None:
        raise Forbidden("This run is not part of a team's.")
    return turn


def _require_key(team_run: TeamRun, key: str) -> None:
    if key not in (keys := team_run.plan.rules.shared):
        raise NotFound(f"This team declares no such shared key.{near_miss(key, keys)}")


def _as_message(team_run: TeamRun, sender: UUID | None, name: str, payload: JsonValue) -> tuple[UUID, JsonValue]:
    if (declared := team_run.plan.rules.messages.get(name)) is None:
        raise NotFound(f"This team declares no message called {name}.")
    return UUID(declared.to), _fitted(declared, sender, name, declared.payload, payload)


def _fitted(route: Route, sender: UUID | None, name: str, schema: dict[str, JsonValue], given: JsonValue) -> JsonValue:
    if str(sender) not in route.senders:
        raise Forbidden(f"Refused: the sender is not among those declared for {name}.")
    if faults := misfits(schema | {"type": "object"}, given, whole="The payload"):
        raise Invalid(f"Refused: this doesn't fit the schema of {name}. {' '.join(faults)}")
    return without_extras(schema, given)


def _passable(by: RunPrincipal, value: JsonValue) -> JsonValue:
    """Without the sender's secrets, which are its own."""
    try:
        text = json.dumps(check_nesting(value), ensure_ascii=False, allow_nan=False)
        text.encode()
    except ValueError as error:
        raise Invalid(f"This can't be passed on: {error}") from None
    if len(text) > MAX_VALUE:
        raise TooLarge(f"What one member passes another can be at most {MAX_VALUE:,} characters of JSON.")
    if without_nul(text) != text:
        raise Invalid("This holds a NUL character, which can't be stored. Remove it.")
    masked: JsonValue = map_strings(value, Masker(by.run.agent.accepted_version.unseal().secrets.all()).mask)
    return masked


def _refuse_past_limit(team_run: TeamRun) -> None:
    if team_run.turn_count >= (most := team_run.plan.rules.limits.max_runs):
        raise Conflict(f"Refused: the team has used its {counted(most, 'run')}. Finish with what you have.")


def _keep(
    turn: Turn, kind: Act.Kind, name: str, value: JsonValue, recipient: UUID | None = None, version: int = 0
) -> Act:
    """Asking twice for the same thing, as after a restart, asks once."""
    waiting = list(turn.acts.order_by("place"))
    for act in waiting:
        if (act.kind, act.name, act.recipient_id, json.dumps(act.value)) == (kind, name, recipient, json.dumps(value)):
            return act
    if len(waiting) >= MAX_ACTS:
        raise TooLarge(f"A member can have at most {MAX_ACTS} messages, delegations and writes waiting. End your turn.")
    events.team_run_changed(turn.team_run)
    return Act.objects.create(
        team_run=turn.team_run,
        turn=turn,
        round=turn.round,
        place=waiting[-1].place + 1 if waiting else 0,
        kind=kind,
        name=name,
        sender_id=turn.agent_id,
        recipient_id=recipient,
        value=value,
        version=version,
    )
