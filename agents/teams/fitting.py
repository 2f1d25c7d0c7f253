"""Holding what one member passes another against its declared schema."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pydantic import JsonValue

from agents import checks

_NOT_OF_OBJECTS = {"type", "enum", "const", "items"}


def misfits(schema: dict[str, JsonValue], value: JsonValue, *, whole: str) -> list[str]:
    """`whole` is what to call the value itself."""
    try:
        faults = checks.output_faults(schema, value) if schema else []
    except checks.Endless:
        return [f"{whole} couldn't be checked: its schema takes over a second to work out."]
    return [fault.replace("The answer:", f"{whole}:", 1) for fault in faults]


def without_extras(schema: dict[str, JsonValue], value: JsonValue) -> JsonValue:
    """Drops, at any depth, each field that the schema doesn't name. An inner object with none named stays whole."""
    return _pruned([schema, {"properties": {}}], value, schema)


def drops_every_field(schema: dict[str, JsonValue]) -> bool:
    parts = list(_parts([schema], schema))
    is_object = any(part.get("type") == "object" for part in parts) or not any(
        _NOT_OF_OBJECTS & set(part) for part in parts
    )
    return is_object and not any("properties" in part or "required" in part or _takes_others(part) for part in parts)


def _pruned(schemas: list[Any], value: JsonValue, root: dict[str, JsonValue]) -> JsonValue:
    parts = list(_parts(schemas, root))
    if isinstance(value, list):
        return [_pruned([_of_item(part, place) for part in parts], item, root) for place, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    named = {name for part in parts for name in (*part.get("properties", ()), *part.get("required", ()))}
    is_open = not any("properties" in part for part in parts) or any(map(_takes_others, parts))
    return {
        name: _pruned([_of_field(part, name) for part in parts], inner, root)
        for name, inner in value.items()
        if is_open or name in named
    }


def _takes_others(part: dict[str, Any]) -> bool:
    return part.get("additionalProperties", False) is not False or "patternProperties" in part


def _of_field(part: dict[str, Any], name: str) -> Any:
    return part.get("properties", {}).get(name, part.get("additionalProperties"))


def _of_item(part: dict[str, Any], place: int) -> Any:
    first = part.get("prefixItems", [])
    return first[place] if place < len(first) else part.get("items")


def _parts(schemas: list[Any], root: dict[str, JsonValue]) -> Iterator[dict[str, Any]]:
    """Each schema that may apply to the same value."""
    waiting, seen = list(schemas), set()
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict) and id(part) not in seen:
            seen.add(id(part))
            yield part
            waiting += [inner for word in ("allOf", "anyOf", "oneOf") for inner in part.get(word, ())]
            waiting += [part.get("then"), part.get("else"), _referred_to(part.get("$ref"), root)]


def _referred_to(reference: object, root: dict[str, JsonValue]) -> Any:
    if not (isinstance(reference, str) and (reference == "#" or reference.startswith("#/"))):
        return None
    found: Any = root
    for key in unquote(reference).split("/")[1:]:
        found = found.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
    return found
