"""A tool of the catalogue that reaches outside Crewroom."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, final

from pydantic import BaseModel, JsonValue

type Settings = Mapping[str, str]  # the workspace's keys and addresses, by name
type Call[Arguments] = Callable[[Settings, Arguments], Awaitable[JsonValue]]


@dataclass(frozen=True)
class Setting:
    """Something that an admin gives in Settings → Tools. A secret is never shown again."""

    name: str
    label: str
    hint: str = ""
    kind: Literal["secret", "text", "url"] = "secret"


@final
@dataclass(frozen=True)
class Source[Arguments: BaseModel]:
    name: str  # service.verb
    description: str  # for the model; people are shown its first sentence
    arguments: type[Arguments]
    call: Call[Arguments]  # raises a Problem, in words for the model
    effect: Literal["read", "write"] = "write"
    needs: tuple[Setting, ...] = ()
    one_is_enough: bool = False  # of what it needs

    @property
    def summary(self) -> str:
        return first_sentence(self.description)

    def missing(self, settings: Settings) -> str:
        labels = [setting.label for setting in self.needs if not settings.get(setting.name)]
        if self.one_is_enough:
            return " or ".join(labels) if len(labels) == len(self.needs) else ""
        return " and ".join(labels)

    def lacks(self, settings: Settings) -> str:
        """What must be set before it can work, if anything, in words for a person."""
        if missing := self.missing(settings):
            return f"{self.name} needs the {missing}, which a workspace owner or admin sets in Settings → Tools."
        return ""

    def secrets_in(self, settings: Settings) -> list[str]:
        """The values to mask in what it returns."""
        return [settings[need.name] for need in self.needs if need.kind == "secret" and settings.get(need.name)]


def first_sentence(description: str) -> str:
    return description.partition(". ")[0].rstrip(".") + "."


def on_first_use(module: str, function: str) -> Call[Any]:
    """So that listing a tool doesn't load its client."""

    async def call(settings: Settings, arguments: Any) -> JsonValue:
        loaded = await asyncio.to_thread(import_module, module)
        return await getattr(loaded, function)(settings, arguments)

    return call
