"""GitHub's REST API, through gidgethub and the address guard. Every read is conditional, so no news costs nothing."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

import gidgethub
import httpx2
from gidgethub import sansio
from gidgethub.httpx import GitHubAPI

from crewroom.integrations.github.replies import Reply, plain
from crewroom.outbound import NotAllowed, guarded_client
from workspace.text import shorten

API_VERSION = "2022-11-28"
PAGE, MAX_PAGES = 100, 5
MAX_REDIRECTS = 3
REQUEST_SECONDS, SECONDS = 20, 100
LEAST_PAUSE = 60  # what GitHub asks for when it names no time


class GitHubError(Exception):
    """In words for a person. With `may_pass` it may work later; `seconds` is a pause that GitHub asked for."""

    def __init__(self, message: str, *, status: int = 0, may_pass: bool = False, seconds: float = 0) -> None:
        super().__init__(message)
        self.message, self.status, self.may_pass, self.seconds = message, status, may_pass, seconds


@dataclass(frozen=True)
class Account:
    api_url: str
    token: str = field(repr=False)


class GitHub(GitHubAPI):
    """`earlier` is what `replies` was after the last look at the same things."""

    def __init__(self, http: httpx2.AsyncClient, account: Account, earlier: Mapping[str, Any]) -> None:
        self._known = {url: (etag, None, data, more) for url, (etag, data, more) in earlier.items()}
        self.replies: dict[str, Any] = {}
        super().__init__(http, "Crewroom", oauth_token=account.token, base_url=account.api_url, cache=self._known)

    async def one[R: Reply](self, shape: type[R], path: str, **values: Any) -> R:
        url = sansio.format_url(path, values, base_url=self.base_url)
        async with self._explained():
            found = shape.model_validate(await self.getitem(url))
        self._keep(url, found.model_dump(mode="json"))
        return found

    async def all[R: Reply](self, shape: type[R], path: str, within: str = "", **values: Any) -> list[R]:
        """`path` asks for `per_page`. A list that is wrapped in an object is `within` that field."""
        url: str | None = sansio.format_url(path, {"per_page": PAGE, **values}, base_url=self.base_url)
        found: list[R] = []
        for _ in range(MAX_PAGES):
            if url is None:
                break
            async with self._explained():
                data: Any
                data, more, _status = await self._make_request("GET", url, {}, b"", sansio.accept_format())
                page = [shape.model_validate(item) for item in (data[within] if within else data)[:PAGE]]
            if more or len(page) < PAGE:  # a full last page keeps its ETag when another comes to follow it
                slim = [item.model_dump(mode="json") for item in page]
                self._keep(url, {within: slim} if within else slim)
            found, url = found + page, more
        return found

    async def create[R: Reply](self, shape: type[R], path: str, data: Mapping[str, Any], **values: Any) -> R:
        async with self._explained():
            return shape.model_validate(await self.post(path, values, data=data))

    async def download(self, path: str, **values: Any) -> str:
        """Of a file that GitHub keeps on another host, which is not given the token."""
        url = sansio.format_url(path, values, base_url=self.base_url)
        async with self._explained():
            headers = sansio.create_headers(self.requester, oauth_token=self.oauth_token)
            status, said, body = await self._request("GET", url, headers)
            if status != 302:
                sansio.decipher_response(status, said, body)
            reply = await self._client.get(urljoin(url, said["location"]))
            return plain(reply.raise_for_status().text)

    async def _request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> tuple[int, Mapping[str, str], bytes]:
        """Follows a repository that was renamed. No redirect or next page takes the token to another host."""
        for _ in range(MAX_REDIRECTS + 1):
            if httpx2.URL(url).origin != httpx2.URL(self.base_url).origin:
                raise GitHubError("GitHub pointed to another host, which isn't given the token. Check the address.")
            status, said, content = await super()._request(
                method, url, {**headers, "x-github-api-version": API_VERSION}, body
            )
            if status not in (301, 307, 308) or "location" not in said:
                break
            url = urljoin(url, said["location"])
        return status, said, content

    def _keep(self, url: str, slim: Any) -> None:
        if (known := self._known.get(url)) and known[0]:
            self.replies[url] = [known[0], slim, known[3]]

    @asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        host = httpx2.URL(self.base_url).host
        try:
            yield
        except gidgethub.HTTPException as refusal:
            raise _explain(refusal, self.oauth_token or "") from None
        except NotAllowed as error:
            raise GitHubError(f"Crewroom can't use {host}: {error}.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            why = "it didn't answer in time" if isinstance(error, httpx2.TimeoutException) else shorten(str(error), 150)
            raise GitHubError(f"Crewroom couldn't reach {host}: {why.rstrip('.')}.", may_pass=True) from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise GitHubError(f"{host} sent a reply that isn't GitHub's. Check the address.", may_pass=True) from None


def with_github[T](account: Account, work: Callable[[GitHub], Awaitable[T]], earlier: Mapping[str, Any] = {}) -> T:
    """Raises GitHubError. Call it outside any transaction."""

    async def run() -> T:
        async with guarded_client({}, REQUEST_SECONDS) as http, asyncio.timeout(SECONDS):
            return await work(GitHub(http, account, earlier))

    try:
        return asyncio.run(run())
    except TimeoutError:
        raise GitHubError(f"GitHub didn't answer in {SECONDS} s.", may_pass=True) from None


def _explain(refusal: gidgethub.HTTPException, token: str) -> GitHubError:
    status, said = int(refusal.status_code), shorten(plain(str(refusal)).replace(token, "[secret]"), 250).rstrip(".")
    if seconds := _pause_asked(status, refusal.headers, said):
        return GitHubError("GitHub's rate limit is reached. Crewroom waits for it.", may_pass=True, seconds=seconds)
    if status >= 500:
        return GitHubError(f"GitHub has a fault of its own ({status}).", status=status, may_pass=True)
    message = {
        401: "GitHub refused the token, which may have expired. An admin can replace it under Settings, GitHub.",
        403: f"The token isn't allowed this. GitHub said: {said}.",
        404: "GitHub has no such repository or pull request, or the token can't see it.",
    }
    return GitHubError(message.get(status, f"GitHub said: {said}."), status=status)


def _pause_asked(status: int, headers: Mapping[str, str], said: str) -> float:
    """In the order that GitHub's best practices give."""
    if status not in (403, 429):
        return 0
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return max(float(after), 1)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), LEAST_PAUSE)  # the two clocks may differ
    return LEAST_PAUSE if status == 429 or "rate limit" in said.lower() else 0
