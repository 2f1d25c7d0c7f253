"""`/mcp`, and `/mcp/NAME` for an agent's own server: checks the address and token, then hands over to the library."""

import asyncio
import json
from importlib import import_module
from typing import Any

from django.conf import settings

from crewroom.api.authentication import principal_behind
from crewroom.api.errors import error_body, error_headers
from crewroom.api.operations import READ
from crewroom.bodies import too_large
from crewroom.outage import OUTAGE, Unavailable
from crewroom.protocol import MCP_PATH
from crewroom.sockets import header, in_thread, is_addressed_to_us
from workspace.errors import Forbidden, Problem


class McpEndpoint:
    def __init__(self) -> None:
        self._manager: asyncio.Future[Any] | None = None
        self._keeper: asyncio.Task[None] | None = None

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        try:
            if not is_addressed_to_us(scope):
                raise Forbidden("The request's Host or Origin is not this server's.")
            principal = await in_thread(principal_behind)(header(scope, "authorization"), READ)
            name = scope["path"].removeprefix(MCP_PATH).removeprefix("/")
            relays = await asyncio.to_thread(import_module, "crewroom.tools.relay") if name else None
            relay = relays and await in_thread(relays.Relay.to)(name, principal)
            receive = await _within_the_limit(receive)
        except (Problem, *OUTAGE) as error:
            problem = error if isinstance(error, Problem) else Unavailable()
            named = {"Content-Type": "application/json", **error_headers(problem)}
            headers = [(name.lower().encode(), value.encode()) for name, value in named.items()]
            await send({"type": "http.response.start", "status": problem.status, "headers": headers})
            await send({"type": "http.response.body", "body": json.dumps(error_body(problem)).encode()})
            return
        if self._manager is None:
            # daphne sends no lifespan events, so the first request starts the manager.
            self._manager = asyncio.get_running_loop().create_future()
            self._keeper = asyncio.create_task(self._keep_running(self._manager))
        manager = await asyncio.shield(self._manager)
        await manager.handle_request({**scope, "principal": principal, "relay": relay}, receive, send)

    async def _keep_running(self, ready: asyncio.Future[Any]) -> None:
        manager = (await asyncio.to_thread(import_module, "crewroom.api.mcp_server")).new_manager()
        async with manager.run():
            ready.set_result(manager)
            await asyncio.Event().wait()


async def _within_the_limit(receive: Any) -> Any:
    """Gives the body out again. The library would refuse a large one too, but without naming the limit."""
    messages: list[dict[str, Any]] = []
    size = 0
    while not messages or messages[-1].get("more_body"):
        messages.append(await receive())
        if (size := size + len(messages[-1].get("body", b""))) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise too_large()

    async def again() -> Any:
        return messages.pop(0) if messages else await receive()

    return again
