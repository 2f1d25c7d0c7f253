"""The daemon's own requests to the server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

import httpx2
from pydantic import BaseModel

from crewroom.daemon.address import reach
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.state import Credentials
from crewroom.protocol import DAEMON_PATH

LONGEST_PAUSE_SECONDS = 10


class Server:
    """A request waits out any outage. One that is refused raises RunFailed."""

    def __init__(self, credentials: Credentials) -> None:
        self.url, self._token = credentials.url, credentials.token

    @cached_property
    def _client(self) -> httpx2.AsyncClient:
        headers = {"Authorization": f"Bearer {self._token}"}
        return httpx2.AsyncClient(base_url=self.url + DAEMON_PATH, headers=headers, timeout=60, **reach(self.url))

    async def tell(self, route: str, message: BaseModel) -> bytes:
        async for _ in _attempts():
            async with self._unless_down("POST", route, message.model_dump_json()) as reply:
                if reply:
                    return await reply.aread()
        raise AssertionError

    async def ask[Reply: BaseModel](self, route: str, message: BaseModel, reply: type[Reply]) -> Reply:
        return reply.model_validate_json(await self.tell(route, message))

    async def download(self, route: str, path: Path) -> None:
        async for _ in _attempts():
            async with self._unless_down("GET", route, None) as reply:
                if reply:
                    with path.open("wb") as file:
                        async for chunk in reply.aiter_bytes():
                            file.write(chunk)
                    return

    @asynccontextmanager
    async def _unless_down(self, method: str, route: str, body: str | None) -> AsyncIterator[httpx2.Response | None]:
        try:
            reply = await self._client.send(self._client.build_request(method, route, content=body), stream=True)
        except httpx2.TransportError:
            yield None
            return
        try:
            if reply.is_server_error or reply.status_code == 429:
                yield None
            elif reply.is_success:
                yield reply
            else:
                raise RunFailed(f"The server refused this computer's request to {route} (HTTP {reply.status_code}).")
        except httpx2.TransportError:
            pass
        finally:
            await reply.aclose()


async def _attempts() -> AsyncIterator[None]:
    pause = 0.25
    while True:
        yield
        await asyncio.sleep(pause := min(2 * pause, LONGEST_PAUSE_SECONDS))
