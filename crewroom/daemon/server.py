"""The daemon's own requests to the server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

import httpx2
from pydantic import BaseModel, ValidationError

from crewroom.daemon.address import reach
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.state import Credentials
from crewroom.protocol import DAEMON_PATH

LONGEST_PAUSE_SECONDS = 10


class Refused(RunFailed):
    def __init__(self, path: str, status: int) -> None:
        super().__init__(f"The server refused this computer's request to {path} (HTTP {status}).")
        self.status = status


class Server:
    """A request waits out any outage. One that is refused raises Refused."""

    def __init__(self, credentials: Credentials) -> None:
        self.url, self._token = credentials.url, credentials.token

    @cached_property
    def _client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(base_url=self.url, timeout=60, **reach(self.url))

    async def tell(self, route: str, message: BaseModel) -> bytes:
        async for _ in _attempts():
            async with self._unless_down("POST", DAEMON_PATH + route, self._token, message.model_dump_json()) as reply:
                if reply:
                    return await reply.aread()
        raise AssertionError

    async def ask[Reply: BaseModel](self, route: str, message: BaseModel, reply: type[Reply]) -> Reply:
        said = await self.tell(route, message)
        try:
            return reply.model_validate_json(said)
        except ValidationError:
            raise RunFailed(
                f"This daemon can't read the server's reply to {route}. Check that {self.url} is Crewroom, "
                "and of the daemon's version."
            ) from None

    async def download(self, route: str, file: Path) -> None:
        await self.download_with(self._token, DAEMON_PATH + route, file)

    async def download_with(self, token: str, path: str, file: Path) -> None:
        async for _ in _attempts():
            async with self._unless_down("GET", path, token) as reply:
                if reply:
                    file.unlink(missing_ok=True)  # so that nothing is ever written through a link
                    with file.open("xb") as saved:
                        async for chunk in reply.aiter_bytes():
                            saved.write(chunk)
                    return

    @asynccontextmanager
    async def _unless_down(
        self, method: str, path: str, token: str, body: str | None = None
    ) -> AsyncIterator[httpx2.Response | None]:
        request = self._client.build_request(method, path, content=body, headers={"Authorization": f"Bearer {token}"})
        try:
            reply = await self._client.send(request, stream=True)
        except httpx2.TransportError:
            yield None
            return
        try:
            if reply.is_server_error or reply.status_code == 429:
                yield None
            elif reply.is_success:
                yield reply
            else:
                raise Refused(path, reply.status_code)
        except httpx2.TransportError:
            pass
        finally:
            await reply.aclose()


async def _attempts() -> AsyncIterator[None]:
    pause = 0.25
    while True:
        yield
        await asyncio.sleep(pause := min(2 * pause, LONGEST_PAUSE_SECONDS))
