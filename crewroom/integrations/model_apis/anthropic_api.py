import httpx2
from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.settings import ModelSettings, ThinkingEffort

from agents.providers import Connection


def model_on(connection: Connection, name: str, http: httpx2.AsyncClient) -> Model:
    client = AsyncAnthropic(
        api_key=connection.api_key, base_url=connection.base_url, http_client=http, timeout=http.timeout, max_retries=0
    )
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))


def settings_for(model: Model, effort: ThinkingEffort | None) -> ModelSettings:
    """pydantic-ai makes of `thinking` an effort or a budget of tokens, whichever the model takes."""
    return ModelSettings(cache=True, thinking=effort) if effort else ModelSettings(cache=True)
