"""Asks a git server for one commit, in version 2 of git's protocol.

The git program never reaches the network, so every request, and every redirect, passes `outbound`.
"""

import re
from collections.abc import Iterable, Iterator

import httpx2

from workspace.errors import Invalid
from workspace.text import shorten

HEADERS = {"Git-Protocol": "version=2", "User-Agent": "git/2.0 (Crewroom)"}
_DELIMITER, _FLUSH = b"0001", b"0000"
_REF = re.compile(r"([0-9a-f]{40}) (\S+)(?: peeled:([0-9a-f]{40}))?\s*")
_NOT_GIT = "This is not the address of a git repository that Crewroom can read. Upload the skill as a zip instead."


class Remote:
    def __init__(self, client: httpx2.AsyncClient, url: str) -> None:
        self._client, self._url, self._fetch_features = client, url, list[str]()
        client.event_hooks = {"request": [_require_https]}

    async def connect(self) -> None:
        reply = await self._client.get(f"{self._url}/info/refs?service=git-upload-pack", follow_redirects=True)
        offers = [line.decode(errors="replace").strip() for line in _lines(reply)]
        if "version 2" not in offers or "object-format=sha256" in offers:
            raise Invalid(_NOT_GIT)
        self._url = str(reply.url.copy_with(query=None)).removesuffix("/info/refs")
        self._fetch_features = next((o[6:].split() for o in offers if o.startswith("fetch=")), [])

    @property
    def can_leave_files_out(self) -> bool:
        return "filter" in self._fetch_features

    async def commits(self, *prefixes: str) -> dict[str, str]:
        """By the full name of each branch or tag that begins with one of these."""
        commits = {}
        for line in await self._ask("ls-refs", ["peel", *(f"ref-prefix {prefix}" for prefix in prefixes)]):
            if found := _REF.fullmatch(line.decode(errors="replace")):
                commits[found[2]] = found[3] or found[1]
        return commits

    async def snapshot(self, commit: str) -> bytes:
        """A pack of the commit's folders; with their files too, unless the server can leave them out."""
        shallow = ["deepen 1"] if "shallow" in self._fetch_features else []
        return await self.pack([commit], *shallow, *(["filter blob:none"] if self.can_leave_files_out else []))

    async def pack(self, objects: Iterable[str], *options: str) -> bytes:
        wanted = [f"want {name}" for name in objects]
        pieces, has_begun = [], False
        for line in await self._ask("fetch", [*wanted, *options, "ofs-delta", "no-progress", "done"]):
            if has_begun and line[:1] == b"\3":
                raise _refusal(line[1:])
            if has_begun and line[:1] == b"\1":
                pieces.append(line[1:])
            has_begun = has_begun or line.strip() == b"packfile"
        return b"".join(pieces)

    async def _ask(self, command: str, arguments: list[str]) -> Iterator[bytes]:
        body = b"".join([_line(f"command={command}"), _DELIMITER, *map(_line, arguments), _FLUSH])
        kind = "application/x-git-upload-pack"
        headers = {"Content-Type": f"{kind}-request", "Accept": f"{kind}-result"}
        return _lines(await self._client.post(f"{self._url}/git-upload-pack", content=body, headers=headers))


async def _require_https(request: httpx2.Request) -> None:
    if request.url.scheme != "https":
        raise Invalid("This address leads on to one that isn't https.")


def _line(text: str) -> bytes:
    content = f"{text}\n".encode()
    return b"%04x%s" % (len(content) + 4, content)


def _lines(reply: httpx2.Response) -> Iterator[bytes]:
    if reply.status_code in (401, 403, 404):
        raise Invalid("There is no public repository at this address. Upload a private one's skills as a zip.")
    if not reply.is_success:
        raise Invalid(f"The git server answered {reply.status_code}. Try again later.")
    content, start = reply.content, 0
    while start < len(content):
        if not re.fullmatch(rb"[0-9a-f]{4}", head := content[start : start + 4]):
            raise Invalid(_NOT_GIT)
        end = start + max(int(head, 16), 4)
        line, start = content[start + 4 : end], end
        if line.startswith(b"ERR "):
            raise _refusal(line[4:])
        if line:
            yield line


def _refusal(said: bytes) -> Invalid:
    text = "".join(filter(str.isprintable, said.decode(errors="replace")))
    return Invalid(f"The git server refused: {shorten(text, 200)}")
