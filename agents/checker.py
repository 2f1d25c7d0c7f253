"""The process that runs users' JSON Schemas and CEL conditions. A line of JSON in, a line out.

A pattern or a condition can take for ever, and neither library can be interrupted, so the kernel ends this process.
"""

import json
import re
import resource
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import cel
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

CPU_SECONDS = 1
MEMORY = 2**30
IDLE_SECONDS = 120
MOST_FAULTS = 20
_BOUND = re.compile(r"\.\s*(?:all|exists|exists_one|map|filter)\s*\(\s*(\w+)")  # by a macro
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


def schema_faults(schema: dict[str, Any]) -> list[tuple[list[str], str]]:
    """Each with the keys that lead to it."""
    try:
        _validator(schema).check_schema(schema)
    except SchemaError as error:
        cause = best_match(error.context or ()) or error
        return [([str(part) for part in cause.absolute_path], f"{_short(cause.message)}.")]
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    return [([], f"It refers to {ref}, which isn't in the schema.") for ref in islice(_loose_references(root), 1)]


def output_faults(schema: dict[str, Any], output: Any) -> list[str]:
    # With a registry of its own, it fetches no remote reference.
    errors = _validator(schema)(schema, registry=Registry(), format_checker=_FORMATS).iter_errors(output)
    return list(dict.fromkeys(_explain(best_match([error])) for error in islice(errors, MOST_FAULTS)))


def condition_names(condition: str) -> dict[str, Any]:
    """The variables that it reads, or what is wrong with it."""
    try:
        read = set(cel.compile(condition).variables())
    except ValueError as error:
        place = re.findall(r"<input>:\d+:(\d+): (.*)", str(error))
        return {"fault": f"at character {place[0][0]}: {_short(place[0][1])}" if place else "it is nested too deeply"}
    return {"names": sorted(read - set(_BOUND.findall(condition)))}


def outcomes(conditions: list[str], facts: dict[str, Any]) -> list[bool | str]:
    """For each condition, its value, or why it has none."""
    context = cel.Context(facts)
    return [_outcome(condition, context) for condition in conditions]


def _outcome(condition: str, context: cel.Context) -> bool | str:
    try:
        value = cel.compile(condition).execute(context)
    except KeyError as error:
        return f"there is no {_short(str(error.args[0]))}"
    except Exception as error:
        return _short(str(error).partition(". ")[0])
    return value if isinstance(value, bool) else "it gives neither true nor false"


def _validator(schema: dict[str, Any]) -> Any:
    return validator_for(schema, default=Draft202012Validator)


def _loose_references(root: Resource[Any]) -> Iterator[str]:
    waiting = [(root, Registry().resolver_with_root(root))]
    while waiting:
        part, resolver = waiting.pop()
        if isinstance(part.contents, dict) and isinstance(ref := part.contents.get("$ref"), str):
            try:
                resolver.lookup(ref)
            except Unresolvable:
                yield _short(ref)
        waiting += [(inner, resolver.in_subresource(inner)) for inner in part.subresources()]


def _explain(error: ValidationError) -> str:
    value = repr(error.instance)
    message = error.message.replace(value, _short(value, 80))
    return f"{_short(error.json_path.removeprefix('$').removeprefix('.')) or 'The answer'}: {_short(message, 500)}."


def _short(text: str, length: int = 200) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def main() -> None:
    jobs: dict[str, Any] = {job.__name__: job for job in (schema_faults, output_faults, condition_names, outcomes)}
    with suppress(ValueError):  # macOS sets no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    while select.select([sys.stdin], [], [], IDLE_SECONDS)[0] and (line := sys.stdin.readline()):
        job, arguments = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        print(json.dumps(jobs[job](*arguments)), flush=True)


if __name__ == "__main__":
    main()
