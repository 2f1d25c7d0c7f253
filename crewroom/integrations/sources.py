"""A tool of the catalogue that reaches outside Crewroom."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, JsonValue

type Settings = Mapping[str, str]  # the workspace's keys and addresses, by name


@dataclass(frozen=True)
class Source[Arguments: BaseModel]:
    name: str  # service.verb
    description: str  # for the model
    arguments: type[Arguments]
    call: Callable[[Settings, Arguments], Awaitable[JsonValue]]  # raises a Problem, in words for the model
    effect: Literal["read", "write"] = "write"

    def lacks(self, settings: Settings) -> str:
        """What must be set before it can work, if anything, in words for a person."""
        return ""

    def secrets_in(self, settings: Settings) -> list[str]:
        """The values to mask in what it returns."""
        return list(settings.values())
