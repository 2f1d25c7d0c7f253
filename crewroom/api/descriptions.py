"""What routes say of themselves for the OpenAPI document, kept until the document is first asked for.

drf-spectacular's own decorator loads its generator and Django's test client at once: 4 MB in every server.
"""

from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any

from drf_spectacular import utils
from pydantic import BaseModel

from crewroom.tools.tool import schema_of

_waiting: list[tuple[Any, dict[str, Any]]] = []
_applying = Lock()


def extend_schema[F](**description: Any) -> Callable[[F], F]:
    """It also takes `filters`: a model whose fields are the query's parameters."""

    def keep(handler: F) -> F:
        _waiting.append((handler, description))
        return handler

    return keep


def apply_descriptions() -> None:
    with _applying:
        while _waiting:
            handler, description = _waiting.pop(0)
            told = {name: value for name, value in description.items() if name != "filters"}
            if filters := description.get("filters"):
                told["parameters"] = [*told.get("parameters", ()), *_parameters_of(filters)]
            utils.extend_schema(**told)(handler)


def _parameters_of(filters: type[BaseModel]) -> Iterator[utils.OpenApiParameter]:
    for name, field in schema_of(filters)["properties"].items():
        schema = {key: value for key, value in field.items() if key not in ("title", "description", "default")}
        choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]  # a query has no null
        yield utils.OpenApiParameter(
            name, choices[0] if len(choices) == 1 else schema, description=field.get("description", "")
        )
