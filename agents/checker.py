"""The process that runs users' JSON Schemas and CEL conditions. A line of JSON in, a line out.

A pattern or a condition can take for ever, and neither library can be interrupted, so the kernel ends this process.
"""

# ruff: noqa: E402
import json
import re
import resource
import select
import signal
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from types import ModuleType
from typing import Any

sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))  # its command line, which is half of this one's start-up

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
_LOOK_ALIKE = (
    "minContains",
    "maxContains",
    "$dynamicAnchor",
    "$recursiveAnchor",
    "exclusiveMinimum",
    "exclusiveMaximum",
)
# Keywords that check nothing by themselves.
_BESIDES = (
    *_LOOK_ALIKE,
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "then",
    "else",
    "definitions",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
)
_SIGNS = {"and": "&&", "or": "||", "not": "!"}
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


def schema_faults(schema: dict[str, Any], strict: bool) -> list[tuple[list[str], str]]:
    """Each with the keys that lead to it."""
    try:
        _validator(schema).check_schema(schema)
    except SchemaError as error:
        cause = best_match(error.context or ()) or error
        return [([str(part) for part in cause.absolute_path], f"{_short(cause.message)}.")]
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    return [([], fault) for fault in islice(_slips(root, _validator(schema).VALIDATORS, strict), 1)]


def output_faults(schema: dict[str, Any], output: Any) -> list[str]:
    # With a registry of its own, it fetches no remote reference.
    errors = _validator(schema)(schema, registry=Registry(), format_checker=_FORMATS).iter_errors(output)
    return list(dict.fromkeys(_explain(best_match([error])) for error in islice(errors, MOST_FAULTS)))


def condition_names(condition: str) -> dict[str, Any]:
    """The variables that it reads and the functions that it calls, or what is wrong with it."""
    try:
        program = cel.compile(condition)
    except ValueError as error:
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "''", condition)
        if word := re.search(r"\b(and|or|not)\b", unquoted, re.IGNORECASE):
            return {"fault": f"write {_SIGNS[word[0].lower()]} for {word[0]}"}
        if sign := re.search(r"(?<![=!<>&|])(===|=|&|\|)(?![=<>&|])", unquoted):
            return {"fault": f"write {sign[0][0] * 2} for {sign[0]}"}
        place = re.findall(r"<input>:\d+:(\d+): (.*)", str(error))
        return {
            "fault": f"at character {place[0][0]}: {_short(place[0][1].partition(' expecting ')[0])}"
            if place
            else "it is nested too deeply"
        }
    return {"names": sorted(set(program.variables()) - set(_BOUND.findall(condition))), "calls": program.functions()}


def outcomes(conditions: list[str], facts: dict[str, Any], attested: dict[str, list[str]] | None) -> list[bool | str]:
    """For each condition, its value, or why it has none."""
    try:
        context = cel.Context(facts)
    except ValueError:
        return ["a value is no valid text"] * len(conditions)
    if attested is not None:
        known = {tool: set(values) for tool, values in attested.items()}
        context.add_function("attested", lambda value, tool: json.dumps(value, sort_keys=True) in known.get(tool, ()))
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


def _slips(root: Resource[Any], keywords: Collection[str], strict: bool) -> Iterator[str]:
    """JSON Schema ignores a keyword that it doesn't know, so a mistyped one would let any answer through."""
    waiting = [(root, Registry().resolver_with_root(root))]
    while waiting:
        part, resolver = waiting.pop()
        if isinstance(part.contents, dict) and isinstance(ref := part.contents.get("$ref"), str):
            try:
                resolver.lookup(ref)
            except Unresolvable:
                yield f"It refers to {_short(ref)}, which isn't in the schema."
        for key in part.contents if isinstance(part.contents, dict) else ():
            if (
                key not in keywords
                and key not in _LOOK_ALIKE
                and (close := get_close_matches(key[:50], keywords, 1, 0.8))
            ):
                yield f"There is no keyword {_short(key)}. Did you mean {close[0]}?"
            elif strict and key not in keywords and key not in _BESIDES and not key.startswith(("$", "x-")):
                field = f"{_short(key)}: {{ type: string }}"
                yield f"There is no keyword {_short(key)}. A field goes under properties, as properties: {{ {field} }}."
        yield from _mistyped_requirements(part.contents)
        waiting += [(inner, resolver.in_subresource(inner)) for inner in part.subresources()]


def _mistyped_requirements(part: Any) -> Iterator[str]:
    required = part.get("required") if isinstance(part, dict) else None
    if isinstance(required, list):
        optional = [name for name in part.get("properties", ()) if name not in required]
        for name in (name for name in required if name not in part.get("properties", ())):
            if close := get_close_matches(name[:50], optional, 1, 0.8):
                yield f"It requires {_short(name)}, which isn't among its properties. Did you mean {_short(close[0])}?"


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
