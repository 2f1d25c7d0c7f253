"""Signing in to INPI's API, once for all of an account's calls."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from time import monotonic

import httpx2
from django.conf import settings as server
from pydantic import BaseModel, Field

from crewroom.integrations.rne.tools import PASSWORD, USERNAME
from crewroom.integrations.services.calling import Service
from crewroom.integrations.services.pace import holding
from crewroom.integrations.sources import Settings

PER_SECOND = 2
REFUSED_SECONDS = 60  # so that many runs with a wrong password don't get the account locked
MEANINGS = {
    401: "it doesn't accept the token that it gave",
    403: "the account lacks access to this API, which its holder asks for at data.inpi.fr",
    429: "the account's quota may be spent for today",
}

_finding = threading.Lock()


class SignedIn(BaseModel):
    token: str = Field(pattern=r"^[!-~]+$")


@dataclass
class Session:
    token: str = ""
    refused_until: float = 0
    turn: threading.Semaphore = field(default_factory=threading.Semaphore)


class Account:
    def __init__(self, settings: Settings) -> None:
        self._credentials = {"username": settings[USERNAME.name], "password": settings[PASSWORD.name]}
        self.service = Service("The RNE", server.RNE_URL, PER_SECOND, repr(self._credentials), MEANINGS)

    async def get(self, path: str) -> httpx2.Response | None:
        """None if the register has no such thing."""
        token = await self._token(stale="")
        reply = await self._get(path, token, also=(401, 404))
        if reply.status_code == 401:
            reply = await self._get(path, await self._token(stale=token), also=(404,))
        if reply.status_code == 404 and "json" not in reply.headers.get("Content-Type", ""):
            raise self.service.misshapen("a 404 page that is not the API's")
        return None if reply.status_code == 404 else reply

    async def _get(self, path: str, token: str, also: tuple[int, ...]) -> httpx2.Response:
        return await self.service.send("GET", path, also=also, headers={"Authorization": f"Bearer {token}"})

    async def _token(self, *, stale: str) -> str:
        with _finding:  # or two threads could each make one
            session = _session_of(self.service.identity)
        async with holding(session.turn):
            if session.token in ("", stale) and monotonic() >= session.refused_until:
                reply = await self.service.send("POST", "/api/sso/login", also=(401,), json=self._credentials)
                if reply.status_code == 401:
                    session.token, session.refused_until = "", monotonic() + REFUSED_SECONDS
                else:
                    session.token = self.service.read(SignedIn, reply).token
            if not session.token:
                raise self.service.failure(
                    "refused the INPI e-mail address and password, which a workspace owner or admin corrects in "
                    "Settings → Tools"
                )
            return session.token


@lru_cache(maxsize=256)
def _session_of(identity: str) -> Session:
    return Session()
