"""One request to an outside service: paced, retried, bounded, and an error unless it truly answered."""

import asyncio
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from hashlib import sha256
from typing import Any

import httpx2
from pydantic import BaseModel, ValidationError

from crewroom.integrations.services.pace import LONGEST_WAIT, Pace, pace_of
from crewroom.outbound import MAX_REPLY_BYTES, guarded_client
from workspace.errors import Problem
from workspace.text import counted, shorten

USER_AGENT = "Crewroom/1 (self-hosted issue tracker; calls for an AI agent)"
ATTEMPTS, MOST_REDIRECTS = 3, 5
PASSING = (429, 502, 503, 504)


class Unavailable(Problem):
    code = "unavailable"
    status = 502


@dataclass(frozen=True)
class Service:
    name: str  # as a sentence begins
    base: str
    per_second: float
    account: str = field(default="", repr=False)  # the credential, if any: each has a quota of its own
    meanings: Mapping[int, str] = field(default_factory=dict)  # of its error statuses
    seconds: float = 30
    max_bytes: int = MAX_REPLY_BYTES
    accepts: str = "application/json"

    @property
    def identity(self) -> str:
        return sha256(f"{self.base} {self.account}".encode()).hexdigest()

    @property
    def pace(self) -> Pace:
        return pace_of(self.identity, self.per_second)

    async def send(self, method: str, path: str, *, also: tuple[int, ...] = (), **parts: Any) -> httpx2.Response:
        """The reply, if its status is 200 or one of `also`."""
        for attempt in range(ATTEMPTS):
            if wait := await self.pace.turn():
                raise self._too_soon(wait)
            reply = await self._exchange(method, self.base.rstrip("/") + path, parts)
            if reply.status_code not in PASSING:
                break
            await self.pace.hold(wait := wait_asked_in(reply.headers) or 2**attempt)
            if wait > LONGEST_WAIT:
                raise self._too_soon(wait)
        if reply.status_code not in (200, *also):
            raise self._refusal(reply)
        return reply

    def read[M: BaseModel](self, shape: type[M], reply: httpx2.Response) -> M:
        try:
            return shape.model_validate_json(reply.content)
        except ValidationError as error:
            raise self.misshapen(error) from None

    def misshapen(self, fault: ValidationError | str) -> Unavailable:
        if isinstance(fault, ValidationError):
            first = fault.errors()[0]
            where = shorten(".".join(map(str, first["loc"])), 100)
            fault = f"{where}: {first['msg']}" if where else "not the JSON that it usually sends"
        return self.failure(f"sent a reply that Crewroom doesn't understand ({fault})")

    def failure(self, what: str) -> Unavailable:
        return Unavailable(f"{self.name} {what.rstrip('.')}. So nothing was checked, which is not “nothing found”.")

    async def _exchange(self, method: str, url: str, parts: dict[str, Any]) -> httpx2.Response:
        headers = {"User-Agent": USER_AGENT, "Accept": self.accepts}
        try:
            async with asyncio.timeout(self.seconds), guarded_client(headers, self.seconds, self.max_bytes) as client:
                request = client.build_request(method, url, **parts)
                for _ in range(MOST_REDIRECTS + 1):
                    reply = await client.send(request)
                    if (onward := reply.next_request) is None:
                        return reply
                    if onward.url.scheme not in ("http", "https"):
                        raise self.failure("redirects to something that is not a web address")
                    if self.account and not _same_server(request.url, onward.url):
                        raise self.failure(f"redirects to {onward.url.netloc.decode()}, where its key is not sent")
                    request = onward
        except (TimeoutError, httpx2.TimeoutException):
            raise self.failure(f"didn't answer in {self.seconds:g} s") from None
        except httpx2.LocalProtocolError:  # its message would quote a header
            raise self.failure("can't be sent this request: its key or address holds a forbidden character") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise self.failure(f"can't be reached: {shorten(str(error), 300) or type(error).__name__}") from None
        raise self.failure(f"redirects more than {MOST_REDIRECTS} times")

    def _refusal(self, reply: httpx2.Response) -> Unavailable:
        status = f"{reply.status_code} {httpx2.codes.get_reason_phrase(reply.status_code)}".strip()
        # A service that was sent a key might quote it.
        why = self.meanings.get(reply.status_code) or ("" if self.account else _complaint_in(reply))
        return self.failure(f"answered {status}{': ' if why else ''}{why}")

    def _too_soon(self, seconds: float) -> Unavailable:
        span = counted(math.ceil(seconds), "second") if seconds < 120 else counted(math.ceil(seconds / 60), "minute")
        return self.failure(f"takes no more requests for now. Try again in {span}")


def wait_asked_in(headers: httpx2.Headers) -> float:
    """Retry-After, in seconds or as a date. Else, as Brave has it, the seconds until each spent quota is renewed."""
    if asked := headers.get("Retry-After", "").strip():
        try:
            return int(asked[:9]) if asked.isdecimal() else _seconds_until(asked)
        except (ValueError, OverflowError):
            return 0
    limits, left, renewed = (headers.get_list(f"X-RateLimit-{part}", True) for part in ("Limit", "Remaining", "Reset"))
    quotas = zip(limits, left, renewed, strict=False)
    waits = [wait for limit, units, wait in quotas if limit != "0" and units == "0"]
    return max((int(wait) for wait in waits if wait.isdecimal() and len(wait) < 9), default=0)  # longer is a date


def _seconds_until(text: str) -> float:
    moment = parsedate_to_datetime(text)
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def _same_server(before: httpx2.URL, after: httpx2.URL) -> bool:
    return (before.host, before.port) == (after.host, after.port) and after.scheme in (before.scheme, "https")


def _complaint_in(reply: httpx2.Response) -> str:
    try:
        body = json.loads(reply.content[:10_000])
        said = body.get("erreur") or body.get("message") or body.get("error")
    except (ValueError, AttributeError, RecursionError):
        return ""
    return shorten(said.encode(errors="replace").decode().replace("\0", ""), 300) if isinstance(said, str) else ""
