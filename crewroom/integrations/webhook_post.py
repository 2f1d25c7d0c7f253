"""One POST to a webhook: no redirect, and bounded in time and in what is read of the reply."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from crewroom.integrations.services.calling import wait_asked_in
from crewroom.outbound import guarded_client
from workspace.text import shorten

SECONDS, SECONDS_FOR_THE_BODY = 15, 2
KEPT_BYTES = 1000


@dataclass(frozen=True)
class Answer:
    status: int | None = None
    start: str = ""  # of its body
    asked_pause: float = 0
    fault: str = ""  # why there is no status


def post(url: str, body: bytes, headers: dict[str, str]) -> Answer:
    try:
        return asyncio.run(_post(url, body, headers))
    except (TimeoutError, httpx2.TimeoutException):
        return Answer(fault=f"It didn't answer in {SECONDS:g} s.")
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        why = shorten(str(error), 300).rstrip(".") or "the connection was lost"
        return Answer(fault=f"It can't be reached: {why}.")


async def _post(url: str, body: bytes, headers: dict[str, str]) -> Answer:
    headers = {"User-Agent": "Crewroom/1 (webhook)", "Content-Type": "application/json", **headers}
    async with guarded_client(headers, SECONDS) as client:
        async with asyncio.timeout(SECONDS):
            reply = await client.send(client.build_request("POST", url, content=body), stream=True)
        start = b""
        with suppress(TimeoutError, httpx2.HTTPError):  # the status alone says whether it was taken
            async with asyncio.timeout(SECONDS_FOR_THE_BODY):
                async for chunk in reply.aiter_raw():
                    if len(start := start + chunk) >= KEPT_BYTES:
                        break
        await reply.aclose()
    text = start[:KEPT_BYTES].decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
    return Answer(reply.status_code, text, wait_asked_in(reply.headers))
