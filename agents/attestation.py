"""Which values a tool's result vouches for. Pure."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

MAX_ATTESTED = 200_000  # characters, of all the values of one call


def documents_in(structured: Any, texts: Sequence[str]) -> list[Any]:
    """Text counts only where it is the whole result and all JSON, since a part of it may quote a stranger."""
    if structured is None:
        documents = [_read(text) for text in texts]
        return [] if None in documents else documents
    if isinstance(structured, dict) and structured.keys() == {"result"}:  # how MCP's SDKs wrap what is no object
        inner = structured["result"]
        return [structured, _read(inner) if isinstance(inner, str) else inner]
    return [structured]


def attested_in(documents: list[Any], paths: Iterable[str], *, mask: str) -> dict[str, list[str]]:
    """By path, each value as JSON text, in which 17, 17.0 and "17" differ. `checker.py` writes them alike."""
    room, found = MAX_ATTESTED, dict[str, list[str]]()
    for path in paths:
        for text in dict.fromkeys(json.dumps(value, sort_keys=True) for value in _at(documents, path.split("."))):
            if mask not in text and len(text) <= room:
                room -= len(text)
                found.setdefault(path, []).append(text)
    return found


def _at(documents: list[Any], names: list[str]) -> Iterator[Any]:
    level = list(_items(documents))
    for name in names:
        level = list(_items([held.get(name) for held in level if isinstance(held, dict)]))
    return (value for value in level if (value.strip() if isinstance(value, str) else value not in (None, {})))


def _items(values: list[Any]) -> Iterator[Any]:
    waiting = values[::-1]
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += value[::-1]
        else:
            yield value


def _read(text: str) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_unambiguous)
    except (ValueError, RecursionError):
        return None


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A field is there twice where a server pasted someone's words into its JSON."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError
    return fields
