"""The smallest call that shows that a key may use a model."""

import asyncio
from collections.abc import Callable

import httpx2
from genai_prices import Usage
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, UnexpectedModelBehavior
from pydantic_ai.messages import ModelRequest
from pydantic_ai.usage import RequestUsage

from agents.providers import USUAL_ADDRESSES, Connection
from crewroom.daemon.prices import Tariff
from crewroom.integrations.model_apis.clients import library_for
from crewroom.integrations.model_apis.failures import Fault, explain, fault_in
from crewroom.integrations.model_apis.probe import reaching
from crewroom.integrations.model_apis.wire import client_for
from workspace.errors import Invalid

FEWEST_TOKENS = 16  # that OpenAI accepts
MOST_TOKENS_SENT = 1_000  # with what a provider adds to a request
CALL_SECONDS = 60  # a local server may first load the model
_FIELDS = {Fault.KEY: "api_key", Fault.QUOTA: "api_key", Fault.MODEL: "default_model"}


def tariff_of(connection: Connection, model: str, prices: tuple[float | None, float | None]) -> Tariff:
    """`prices` are those that an admin entered."""
    stated = None if prices[0] is None or prices[1] is None else (prices[0], prices[1])
    return Tariff(model, USUAL_ADDRESSES.get(connection.kind, connection.base_url), stated=stated)


def call_once(
    connection: Connection,
    prices: tuple[float | None, float | None],
    pay_ahead: Callable[[float], Callable[[float], None]],
) -> None:
    """Raises Invalid, at the field that is most likely wrong."""
    tariff = tariff_of(connection, connection.default_model, prices)
    settle = pay_ahead(tariff.charge(Usage(input_tokens=MOST_TOKENS_SENT, output_tokens=FEWEST_TOKENS)).billed_usd)
    try:
        with reaching(connection):
            usage = asyncio.run(_in_time(connection))
    except Invalid as failure:
        if "base_url" not in failure.fields:  # it was refused, and not cut off
            settle(0)
        raise
    if usage.input_tokens:
        settle(tariff.charge(Usage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)).billed_usd)


async def _in_time(connection: Connection) -> RequestUsage:
    async with client_for(connection, CALL_SECONDS) as http, asyncio.timeout(CALL_SECONDS):
        return await _call(connection, http)


async def _call(connection: Connection, http: httpx2.AsyncClient) -> RequestUsage:
    library = library_for(connection)
    model = library.model_on(connection, connection.default_model, http)
    settings = library.settings_for(model, None) | {"max_tokens": FEWEST_TOKENS}
    try:
        async with model_request_stream(
            model, [ModelRequest.user_text_prompt("Say OK.")], model_settings=settings
        ) as reply:
            async for _ in reply:
                pass
        return reply.get().usage
    except ModelAPIError as error:
        field = "base_url" if isinstance(error, ModelConnectionError) else "default_model"
        raise Invalid.at(_FIELDS.get(fault_in(error), field), explain(error, connection)) from None
    except UnexpectedModelBehavior:
        raise Invalid.at("base_url", f"{connection.host} sent a reply that can't be read. Check the address.") from None
