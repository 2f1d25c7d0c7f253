"""A connection as a pydantic-ai model. Each maker's library is slow to load, so only the one in use is."""

import threading
from importlib import import_module
from types import ModuleType

from agents.providers import Connection, ProviderKind

_one_at_a_time = threading.Lock()  # the libraries share modules that import each other


def library_for(connection: Connection) -> ModuleType:
    """A module with `model_on(connection, name, http)` and `settings_for(model, effort)`. The first call blocks."""
    name = "anthropic_api" if connection.kind == ProviderKind.ANTHROPIC else "openai_api"
    with _one_at_a_time:
        return import_module(f"{__package__}.{name}")
