from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, JsonValue

from crewroom.tools.plain_arguments import plain_arguments
from workspace.inputs import Input, parse
from workspace.principal import Principal
from workspace.scopes import EVERY_SCOPE, Scope

_schemas: dict[type[BaseModel], dict[str, Any]] = {}


class Nothing(Input):
    pass


@dataclass(frozen=True)
class Tool[Arguments: BaseModel]:
    """Something an agent can call. The function's name and docstring are what the model reads."""

    function: Callable[[Principal, Arguments], JsonValue]
    arguments: type[Arguments]
    read_only: bool = False
    scope: Scope | None = None  # that a person's token needs for it; with none, it needs them all
    overwrites: bool = False  # so a person's assistant may want to ask first
    # Given its result: for how many seconds in all to call it again, in the hope of a better one.
    patience: Callable[[Arguments, Any], float] | None = None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def needs(self) -> frozenset[Scope]:
        return frozenset({self.scope}) if self.scope else EVERY_SCOPE

    def call(self, by: Principal, arguments: object) -> JsonValue:
        by.require(*self.needs)
        return self.function(by, parse(self.arguments, arguments))

    def plain(self, by: Principal, arguments: object) -> dict[str, Any]:
        return plain_arguments(by, parse(self.arguments, arguments))


def schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    """With no references, which some providers refuse in a tool's schema."""
    if arguments not in _schemas:
        schema = arguments.model_json_schema()
        _schemas[arguments] = _inlined(schema, schema.pop("$defs", {}))
    return _schemas[arguments]


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
    return {key: _inlined(value, definitions) for key, value in (target | node).items() if key != "$ref"}
