"""What routes say of themselves for the OpenAPI document, kept until the document is first asked for.

drf-spectacular's own decorator loads its generator and Django's test client at once: 4 MB in every server.
"""

from collections.abc import Callable
from threading import Lock
from typing import Any

from drf_spectacular import utils

_waiting: list[tuple[Any, dict[str, Any]]] = []
_applying = Lock()


def extend_schema[F](**description: Any) -> Callable[[F], F]:
    def keep(handler: F) -> F:
        _waiting.append((handler, description))
        return handler

    return keep


def apply_descriptions() -> None:
    with _applying:
        while _waiting:
            handler, description = _waiting.pop(0)
            utils.extend_schema(**description)(handler)
