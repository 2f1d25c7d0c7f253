"""OpenAI by its Responses API, and compatible servers by Chat Completions, which is the one that they all have."""

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIChatModelSettings,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
)
from pydantic_ai.profiles.openai import OpenAIModelProfile, openai_model_profile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings, ThinkingEffort

from agents.providers import Connection, ProviderKind


def model_on(connection: Connection, name: str, http: httpx2.AsyncClient) -> Model:
    key = connection.api_key or "none"  # the library wants one; `wire` decides what is sent
    client = AsyncOpenAI(
        api_key=key, base_url=connection.base_url, http_client=http, timeout=http.timeout, max_retries=0
    )
    provider = OpenAIProvider(openai_client=client)
    if connection.kind == ProviderKind.OPENAI:
        return OpenAIResponsesModel(name, provider=provider)
    profile = OpenAIModelProfile(
        # Ollama knows only `max_tokens`, and OpenAI's reasoning models behind a gateway only the newer name.
        openai_chat_supports_max_completion_tokens=bool(openai_model_profile(name).get("supports_thinking")),
        openai_chat_streaming_requires_finish_reason=True,
        openai_supports_strict_tool_definition=False,
    )
    return OpenAIChatModel(name, provider=provider, profile=profile)


def settings_for(model: Model, effort: ThinkingEffort | None) -> ModelSettings:
    if isinstance(model, OpenAIChatModel):
        # No list says which of a server's models reason, so the effort is sent, and left out if it is refused.
        return OpenAIChatModelSettings(openai_reasoning_effort=effort) if effort else ModelSettings()
    settings = OpenAIResponsesModelSettings(openai_store=False)
    if effort:
        settings["thinking"] = effort  # pydantic-ai leaves it out for a model that doesn't reason
    return settings
