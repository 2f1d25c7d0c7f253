"""The smallest call that shows that a key may use a model."""

import httpx2
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, UnexpectedModelBehavior
from pydantic_ai.messages import ModelRequest

from agents.providers import Connection
from crewroom.integrations.model_apis.clients import library_for
from crewroom.integrations.model_apis.failures import Fault, explain, fault_in
from workspace.errors import Invalid

FEWEST_TOKENS = 16  # that OpenAI accepts
_FIELDS = {Fault.KEY: "api_key", Fault.QUOTA: "api_key", Fault.MODEL: "default_model"}


async def call_once(connection: Connection, http: httpx2.AsyncClient) -> None:
    library = library_for(connection)
    model = library.model_on(connection, connection.default_model, http)
    settings = library.settings_for(model, None) | {"max_tokens": FEWEST_TOKENS}
    try:
        async with model_request_stream(
            model, [ModelRequest.user_text_prompt("Say OK.")], model_settings=settings
        ) as reply:
            async for _ in reply:
                pass
    except ModelAPIError as error:
        field = "base_url" if isinstance(error, ModelConnectionError) else "default_model"
        raise Invalid.at(_FIELDS.get(fault_in(error), field), explain(error, connection)) from None
    except UnexpectedModelBehavior:
        raise Invalid.at("base_url", f"{connection.host} sent a reply that can't be read. Check the address.") from None
