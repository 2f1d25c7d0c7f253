"""What an admin says of a model API, and the connection that follows from it. Pure."""

import re
from dataclasses import dataclass, field, replace
from typing import Annotated
from urllib.parse import urlsplit

from django.db import models
from pydantic import AfterValidator, BeforeValidator, Field

from workspace.errors import Invalid
from workspace.inputs import Amount, AnySpelling, BlankIsNone, Input, Name, OneLine, Storable, is_web_address, matching


class ProviderKind(models.TextChoices):
    ANTHROPIC = "anthropic", "Anthropic"
    OPENAI = "openai", "OpenAI"
    COMPATIBLE = "openai_compatible", "OpenAI-compatible"


USUAL_ADDRESSES: dict[str, str] = {
    ProviderKind.ANTHROPIC: "https://api.anthropic.com",
    ProviderKind.OPENAI: "https://api.openai.com/v1",
}
EFFORTS: dict[str, dict[str, str]] = {
    ProviderKind.ANTHROPIC: {"low": "Low", "medium": "Medium", "high": "High", "xhigh": "Extra high", "max": "Most"},
    ProviderKind.OPENAI: {"low": "Low", "medium": "Medium", "high": "High", "xhigh": "Extra high"},
    ProviderKind.COMPATIBLE: {"low": "Low", "medium": "Medium", "high": "High"},
}


def _web_address(text: str) -> str:
    if text and not is_web_address(text):
        raise ValueError("Give an address that begins with https:// or http://, such as http://localhost:11434/v1.")
    if "@" in urlsplit(text).netloc or "?" in text or "#" in text:
        raise ValueError("Leave out any password, ? or #. A key goes in its own field, where it is encrypted.")
    return text


Address = Annotated[str, Field(max_length=500), OneLine, AfterValidator(_web_address)]
Key = Annotated[
    str, Field(max_length=8000), OneLine, matching(r"[!-~]*", "A key has no spaces or accents. Copy it again.")
]
# In dollars for a million tokens, as providers list them.
Price = Annotated[
    Annotated[Amount, Field(le=10_000)] | None,
    BlankIsNone,
    BeforeValidator(lambda text: text.replace("$", "").strip() if isinstance(text, str) else text),
]


class ProviderChanges(Input):
    """Only the fields that are given change."""

    name: Name = ""
    base_url: Address = ""
    api_key: Key = ""
    default_model: Annotated[str, Field(max_length=200), OneLine, Storable] = ""
    input_price_usd: Price = None
    output_price_usd: Price = None
    offers_tools: bool = True


class NewProvider(ProviderChanges):
    kind: Annotated[ProviderKind, AnySpelling]


@dataclass(frozen=True)
class Connection:
    kind: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    default_model: str = ""

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    def with_changes(self, changes: ProviderChanges) -> "Connection":
        given = changes.model_dump(include={"base_url", "api_key", "default_model"}, exclude_unset=True)
        address = _base_of(self.kind, given.pop("base_url", self.base_url))
        # Or whoever can edit the address could have the key sent to them.
        kept = self if address == self.base_url else replace(self, base_url=address, api_key="")
        changed = replace(kept, **given)
        if self.kind != ProviderKind.COMPATIBLE and not changed.api_key:
            again = "Enter the key again: a stored key is never sent to a new address."
            raise Invalid.at("api_key", again if self.api_key and kept is not self else "Enter the key.")
        return changed


@dataclass(frozen=True)
class Tested:
    connection: Connection  # with a default model
    models: dict[str, str]  # id → label


def _base_of(kind: str, address: str) -> str:
    """As its client wants it. People also paste a whole endpoint, or only the host."""
    if not (address := address or USUAL_ADDRESSES.get(kind, "")):
        raise Invalid.at("base_url", "Give the server's address, such as http://localhost:11434/v1.")
    parts = urlsplit(address)
    path = re.sub(r"/(chat/completions|responses|messages|models)$", "", parts.path.rstrip("/"))
    path = path.removesuffix("/v1") if kind == ProviderKind.ANTHROPIC else path or "/v1"
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"
