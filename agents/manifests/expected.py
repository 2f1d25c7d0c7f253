"""What the definition expects at a place in a manifest, read from its JSON Schema."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from agents.manifests.documents import Node
from agents.manifests.faults import Path
from agents.manifests.text import Bare

type Schema = dict[str, Any]


class Expected:
    def __init__(self, schemas: list[Schema], definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._choices = [choice for schema in schemas for choice in self._flattened(schema)]
        self._types = {choice.get("type") for choice in self._choices}
        self._inner: dict[str | int | None, Expected] = {}

    @classmethod
    def by(cls, schema: Schema) -> "Expected":
        return cls([schema], schema["$defs"])

    @cached_property
    def fields(self) -> list[str]:
        return [name for choice in self._choices for name in choice.get("properties", ())]

    @property
    def values(self) -> list[str]:
        constants = [choice["const"] for choice in self._choices if "const" in choice]
        values = [*constants, *(value for choice in self._choices for value in choice.get("enum", ()))]
        return [value if isinstance(value, str) else json.dumps(value) for value in values]

    def at(self, path: Path) -> "Expected":
        return self._inside(path[0]).at(path[1:]) if path else self

    def value_of(self, node: Node) -> Any:
        """Unquoted values stay as written where text is expected. A field with nothing after it is left out."""
        content = node.content
        if isinstance(content, list):
            return [self._inside(0).value_of(item) for item in content]
        if isinstance(content, dict):
            return {
                name: self._inside(name).value_of(value)
                for name, value in content.items()
                if not (name in self.fields and self._inside(name)._is_left_out(value))
            }
        return content.value if isinstance(content, Bare) and "string" not in self._types else str(content)

    def _is_left_out(self, node: Node) -> bool:
        """Where any value will do, a null that is written out is one."""
        content = node.content
        return isinstance(content, Bare) and content.value is None and not (content and self._types == {None})

    def _inside(self, part: str | int) -> "Expected":
        key = 0 if isinstance(part, int) else part if part in self.fields else None
        if key not in self._inner:
            schemas = [
                choice.get("items")
                if key == 0
                else choice.get("properties", {}).get(key, choice.get("additionalProperties"))
                for choice in self._choices
            ]
            self._inner[key] = Expected([schema for schema in schemas if isinstance(schema, dict)], self._definitions)
        return self._inner[key]

    def _flattened(self, schema: Schema) -> Iterator[Schema]:
        if "$ref" in schema:
            yield from self._flattened(self._definitions[schema["$ref"].rpartition("/")[2]])
        elif "anyOf" in schema:
            yield from (choice for option in schema["anyOf"] for choice in self._flattened(option))
        else:
            yield schema
