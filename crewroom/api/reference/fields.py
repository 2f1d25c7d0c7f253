"""JSON Schemas as rows that a person can read: a name, a type in words, and the rules."""

import json
from dataclasses import dataclass
from typing import Any

type Json = dict[str, Any]

_FORMATS = {"uuid": "id", "date-time": "time", "date": "date", "binary": "bytes"}
_BOUNDS = {
    "minLength": "At least {:,} characters.",
    "maxLength": "At most {:,} characters.",
    "minItems": "At least {:,}.",
    "maxItems": "At most {:,}.",
    "minimum": "At least {:,}.",
    "maximum": "At most {:,}.",
}


@dataclass(frozen=True)
class Word:
    text: str
    is_a_type: bool = False  # whose own fields are listed elsewhere on the page


@dataclass(frozen=True)
class Row:
    name: str
    type: list[Word]
    is_required: bool
    description: str
    choices: list[str]
    rules: str


class Schemas:
    """Remembers the types that its rows have named, so that a page can list each once."""

    def __init__(self, schemas: Json) -> None:
        self._schemas = schemas
        self._named: list[str] = []

    def resolved(self, schema: Json) -> Json:
        return self._schemas[_name_of(schema)] if "$ref" in schema else schema

    def rows(self, schema: Json, *, with_defaults: bool = False) -> list[Row]:
        """What is required comes first."""
        schema = self.resolved(schema)
        required = schema.get("required", [])
        rows = [
            self.row(name, field, is_required=name in required, with_default=with_defaults)
            for name, field in schema.get("properties", {}).items()
        ]
        return sorted(rows, key=lambda row: not row.is_required) if with_defaults else rows

    def row(self, name: str, schema: Json, *, is_required: bool, with_default: bool = False) -> Row:
        parts = self._parts(schema)
        rules = [text.format(part[bound]) for part in parts for bound, text in _BOUNDS.items() if part.get(bound)]
        if with_default and schema.get("default") not in (None, "", [], {}):
            rules.append(f"Default: `{json.dumps(schema['default'], ensure_ascii=False)}`.")
        inner = [each for part in parts for each in self._parts(part.get("items", {}))]
        choices = [value for part in [*parts, *inner] for value in part.get("enum", []) if value != ""]
        choices += [part["const"] for part in [*parts, *inner] if "const" in part]
        shown = [value if isinstance(value, str) else json.dumps(value) for value in choices]
        return Row(name, self._words(schema), is_required, schema.get("description", ""), shown, " ".join(rules))

    def named_types(self) -> list[tuple[str, list[Row]]]:
        found = {name: self.rows(self._schemas[name]) for name in self._named}  # which grows as they are read
        return sorted((title_of(name), rows) for name, rows in found.items())

    def _parts(self, schema: Json) -> list[Json]:
        schema = self.resolved(schema)
        choices = schema.get("anyOf") or schema.get("oneOf")
        return [part for choice in choices for part in self._parts(choice)] if choices else [schema]

    def _words(self, schema: Json) -> list[Word]:
        if "$ref" in schema and self.resolved(schema).get("properties"):
            if (name := _name_of(schema)) not in self._named:
                self._named.append(name)
            return [Word(title_of(name), is_a_type=True)]
        schema = self.resolved(schema)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            distinct = dict.fromkeys(tuple(self._words(choice)) for choice in choices)
            return [word for words in distinct for word in (Word("or"), *words)][1:]
        if schema.get("type") == "array":
            return [Word("list of"), *self._words(schema.get("items", {}))]
        if isinstance(values := schema.get("additionalProperties"), dict) and values:
            return [Word("map of"), *self._words(values)]
        return [Word(_FORMATS.get(schema.get("format", "")) or str(schema.get("type", "any JSON")))]


def title_of(name: str) -> str:
    return name.replace("Shape", "Reply") if name.endswith("Shape") else name


def _name_of(schema: Json) -> str:
    return str(schema["$ref"]).rpartition("/")[2]
