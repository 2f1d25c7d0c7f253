"""Requests to the model's provider: given the real key, let through by the purse, and metered."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from dataclasses import replace
from urllib.parse import quote

from crewroom.daemon.gateway.hosts import Origin
from crewroom.daemon.gateway.keys import KEY_NAME, Keys
from crewroom.daemon.gateway.metering import Meter, api_at, seconds_to_reset
from crewroom.daemon.gateway.wire import Request, Wire, passed_on
from crewroom.daemon.run import LONGEST_RETRY_SECONDS, Run
from crewroom.protocol import OverQuota

# What tools ask of an account. Any other route could spend unmetered, upload files, or read the owner's.
_FREE = re.compile(
    r"(GET|HEAD) (/|.*/models(/[^/]+)?|/api/(hello|oauth/(profile|usage)|claude_code/[\w/]+|claude_cli/bootstrap)"
    r"|.*/wham/(accounts/check|usage|config/\w+)|/oauth2/v2/userinfo)"
    r"|POST .*(/count_tokens|/tokeninfo|:(countTokens|loadCodeAssist|onboardUser|retrieveUserQuota|listExperiments))"
)
_PLAIN_PATH = re.compile(r"(?!.*\.\.)[\w/.:@-]+")


class Provider:
    def __init__(self, run: Run, keys: Keys) -> None:
        self._run, self._keys, self._upstream = run, keys, run.computer.upstream

    async def answer(self, origin: Origin, request: Request, wire: Wire) -> bool:
        """False if a sandbox may not make this request."""
        is_plain = _PLAIN_PATH.fullmatch(request.path)
        if request.wants_upgrade:
            await wire.refuse(426, "Crewroom meters model calls, so it takes them over plain HTTP.")
        elif request.method == "POST" and is_plain and api_at(request.path):
            await self._call_model(origin, self._with_real_keys(request), wire)
        elif not self._keys.conceals:
            await self._upstream.relay(origin, request, wire)
        elif is_plain and _FREE.fullmatch(f"{request.method} {request.path}"):
            async with self._upstream.send(origin, self._with_real_keys(request)) as reply:
                await wire.reply(reply.status_code, self._hidden(await reply.aread()), passed_on(reply.headers.raw))
        elif (
            is_plain and request.path.endswith("/token") and self._keys.refresh_token_in(request.body.decode("latin-1"))
        ):
            # Cut off halfway, it would lose the only token that still works.
            refreshing = asyncio.create_task(self._refresh(origin, request))
            self._run.cleanup_waits_for(refreshing)
            await wire.reply(*await asyncio.shield(refreshing))
        else:
            return False
        return True

    async def _call_model(self, origin: Origin, request: Request, wire: Wire) -> None:
        is_subscription = self._keys.is_subscription(request.header("authorization"))
        meter, purse = Meter(origin, request, is_billed=not is_subscription), self._run.purse
        async with purse.call(meter.dearest()):
            if wire.is_abandoned:
                return None
            async with self._upstream.send(origin, request) as reply:
                headers = [header for header in passed_on(reply.headers.raw) if header[0] != "content-encoding"]
                if not reply.is_success:
                    body = self._hidden(await reply.aread())
                    if reply.status_code == 429:
                        self._note_quota(seconds_to_reset(reply.headers, body), is_subscription)
                    return await wire.reply(reply.status_code, body, headers)
                self._run.over_quota, is_whole = None, False

                async def metered() -> AsyncIterator[bytes]:
                    nonlocal is_whole
                    is_stream = "json" not in reply.headers.get("content-type", "")
                    async for chunk in reply.aiter_bytes():
                        meter.read(chunk, is_stream=is_stream)
                        self._run.clock.note_activity()
                        yield chunk
                    is_whole = True

                try:
                    await wire.stream(reply.status_code, headers, metered(), to_the_end=True)
                finally:
                    purse.charge(meter.charge(is_whole=is_whole))

    def _note_quota(self, seconds: float | None, is_subscription: bool) -> None:
        self._run.over_quota = OverQuota(resets_in_seconds=seconds, is_subscription=is_subscription)
        if seconds and seconds > LONGEST_RETRY_SECONDS:
            self._run.fail("The model's provider says that the quota is spent.")

    async def _refresh(self, origin: Origin, request: Request) -> tuple[int, bytes]:
        text = request.body.decode("latin-1")
        stand_in, token = self._keys.refresh_token_in(text) or ("", None)
        assert token
        async with self._run.computer.locks[str(token.file)], asyncio.timeout(60):
            real = str(token) if "json" in request.header("content-type") else quote(str(token), safe="")
            body = text.replace(stand_in, real).encode("latin-1")
            async with self._upstream.send(origin, replace(self._with_real_keys(request), body=body)) as reply:
                content = await reply.aread()
            if reply.status_code != 200:
                return reply.status_code, self._hidden(content)
            return 200, json.dumps(self._keys.save_refreshed(token, json.loads(content))).encode()

    def _with_real_keys(self, request: Request) -> Request:
        """Only where keys belong: anywhere else, the model could be made to repeat one."""
        headers = [
            (name, self._keys.reveal(value) if KEY_NAME.fullmatch(name) else value)
            for name, value in request.headers
            if name != "accept-encoding"
        ]
        return replace(request, headers=[*headers, ("accept-encoding", "gzip")])

    def _hidden(self, body: bytes) -> bytes:
        return self._keys.hide(body.decode("latin-1")).encode("latin-1", errors="replace")
