"""The connection test's first half: lists a provider's models, and chooses the default one."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import httpx2
from pydantic import BaseModel, ValidationError

from agents.providers import Connection, ProviderKind, Tested
from crewroom.integrations.model_apis.wire import client_for, why_unreachable
from workspace.errors import Invalid

LIST_SECONDS = 15
MOST_MODELS, MOST_TO_PICK_FROM = 1000, 10
_NOT_FOR_TEXT = re.compile(
    "embed|rerank|whisper|tts|transcribe|audio|realtime|image|dall-e|sora|moderation|davinci|babbage|turbo-instruct"
)


class _Model(BaseModel):
    id: str
    display_name: str | None = None


class _Models(BaseModel):
    data: list[_Model] | None  # Ollama's is null until one is pulled


def probe(connection: Connection) -> Tested:
    """Raises Invalid, at the field that is most likely wrong."""
    with reaching(connection):
        return asyncio.run(_probe(connection))


async def _probe(connection: Connection) -> Tested:
    async with client_for(connection, LIST_SECONDS) as http, asyncio.timeout(LIST_SECONDS):
        models = await _list_models(connection, http)
    model = connection.default_model or _usual_model(connection.kind, list(models))
    return Tested(replace(connection, default_model=model), models if model in models else {model: model, **models})


@contextmanager
def reaching(connection: Connection) -> Iterator[None]:
    try:
        yield
    except (httpx2.TransportError, TimeoutError) as error:
        raise Invalid.at("base_url", why_unreachable(error, connection)) from None
    except (httpx2.InvalidURL, UnicodeError):
        raise Invalid.at("base_url", "This is not an address that can be reached. Check its host name.") from None


async def _list_models(connection: Connection, http: httpx2.AsyncClient) -> dict[str, str]:
    host, url, headers = connection.host, f"{connection.base_url}/models", {}
    if connection.kind == ProviderKind.ANTHROPIC:
        url, headers = f"{connection.base_url}/v1/models?limit={MOST_MODELS}", {"anthropic-version": "2026-10-21"}
    reply = await http.get(url, headers=headers)
    if reply.status_code == 401:
        raise Invalid.at(
            "api_key",
            f"{host} refused the key. Copy it again, whole." if connection.api_key else f"{host} needs a key.",
        )
    if reply.is_redirect:
        raise Invalid.at("base_url", f"{host} redirects elsewhere. Give the final address, perhaps with https://.")
    try:
        listed = _Models.model_validate_json(reply.content).data or []
    except ValidationError:
        if connection.default_model:
            return {}  # some servers keep no list, and some keys may not read it
        what = f"answered {reply.status_code}" if reply.is_error else "sent something other than a list of models"
        message = f"{url.partition('?')[0]} {what}. Check the address and key, or name a default model."
        raise Invalid.at("base_url", message) from None
    usable = [model for model in listed if _fits(model.id) and not _NOT_FOR_TEXT.search(model.id.lower())]
    if connection.kind != ProviderKind.ANTHROPIC:  # whose list begins with the newest
        usable.sort(key=lambda model: model.id)
    return {m.id: m.display_name if m.display_name and _fits(m.display_name) else m.id for m in usable[:MOST_MODELS]}


def _fits(name: str) -> bool:
    return 0 < len(name) <= 200 and name.isprintable()


def _usual_model(kind: str, models: list[str]) -> str:
    """The maker's newest model for everyday work, or a small server's first."""
    if not models:
        raise Invalid.at("default_model", "This server lists no model for text. Load one there, or name it here.")
    if kind == ProviderKind.COMPATIBLE and len(models) > MOST_TO_PICK_FROM:
        raise Invalid.at("default_model", f"This server has {len(models)} models. Name one, such as {models[0]}.")
    plain = [model for model in models if re.fullmatch(r"gpt-\d+(\.\d+)?", model)]
    if kind == ProviderKind.OPENAI and plain:
        return max(plain, key=lambda model: [int(number) for number in re.findall(r"\d+", model)])
    return next((model for model in models if kind == ProviderKind.ANTHROPIC and "sonnet" in model), models[0])
