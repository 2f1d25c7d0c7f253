"""What a delegate owes its caller."""

from dataclasses import dataclass

from pydantic import JsonValue

from agents.teams.fitting import misfits, without_extras
from runs.answers import json_in
from runs.models import Act, Run


@dataclass(frozen=True)
class Fitted:
    value: JsonValue
    faults: list[str]


def has_delegated(run: Run) -> bool:
    may_have = run.team_run_id is not None and run.used_token
    return may_have and Act.objects.filter(turn__run=run, kind=Act.Kind.DELEGATION).exists()


def expected_of(run: Run) -> dict[str, JsonValue] | None:
    if run.team_run is None or not run.turn.delegation:
        return None
    declared = run.team_run.plan.rules.delegations.get(run.turn.delegation)
    return declared.expect if declared else None


def as_expected(schema: dict[str, JsonValue], answer: str) -> Fitted:
    """A missing field is a fault, and an extra one is dropped."""
    try:
        value = without_extras(schema, json_in(answer))
    except ValueError as error:
        return Fitted(None, [str(error)])
    return Fitted(value, misfits(schema, value, whole="The answer"))
