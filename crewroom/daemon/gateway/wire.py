"""One connection from a run, as HTTP/1.1."""

import asyncio
import json
from collections.abc import AsyncIterable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import h11

READ_BYTES = 64 * 1024
MAX_BODY_BYTES = 64 * 2**20
# These concern one connection, or are worked out again for the next.
_NOT_PASSED_ON = {
    *("connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "trailer", "upgrade"),
    *("transfer-encoding", "content-length", "host", "expect"),
}

type Headers = list[tuple[str, str]]


@dataclass
class Request:
    method: str
    target: str
    headers: Headers
    body: bytes
    wants_upgrade: bool = False

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")


def passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    decoded = ((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in headers)
    return [(name, value) for name, value in decoded if name not in _NOT_PASSED_ON]


def encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]


class Wire:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self._http = h11.Connection(h11.SERVER)

    @property
    def is_abandoned(self) -> bool:
        return self.reader.at_eof() or self.writer.is_closing()

    async def next_request(self) -> Request | None:
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        if self._http.our_state is not h11.IDLE or not isinstance(head := await self._next_event(), h11.Request):
            return None
        if self._http.they_are_waiting_for_100_continue:
            await self._send(h11.InformationalResponse(status_code=100, headers=[]))
        body = bytearray()
        while isinstance(event := await self._next_event(), h11.Data):
            body += event.data
            if len(body) > MAX_BODY_BYTES:
                await self.refuse(413, f"A request through Crewroom can be at most {MAX_BODY_BYTES // 2**20} MiB.")
                return None
        upgrade = any(name == b"upgrade" for name, _ in head.headers)
        return Request(head.method.decode(), head.target.decode(), passed_on(head.headers), bytes(body), upgrade)

    def begin_tunnel(self) -> None:
        self.writer.write(b"HTTP/1.1 200 OK\r\n\r\n")  # not drained: TLS must begin before anything more is read

    async def refuse(self, status: int, message: str) -> None:
        """In the shape that model clients show."""
        error = {"type": "error", "error": {"type": "crewroom", "message": message}}
        await self.reply(status, json.dumps(error).encode(), [("x-should-retry", str(status >= 500).lower())])

    async def reply(self, status: int, body: bytes, headers: Headers | None = None) -> None:
        given = {"content-type": "application/json", "content-length": str(len(body))}
        kept = [(name, value) for name, value in headers or [] if name != "content-encoding"]
        kept += [(name, value) for name, value in given.items() if name not in dict(kept)]
        await self._send(h11.Response(status_code=status, headers=encoded(kept)), h11.Data(body), h11.EndOfMessage())

    async def stream(self, status: int, headers: Headers, chunks: AsyncIterable[bytes], *, to_the_end: bool) -> None:
        """With `to_the_end`, all is read though the client leaves."""
        await self._send(h11.Response(status_code=status, headers=encoded(headers)))
        async for chunk in chunks:
            await self._send(h11.Data(chunk))
            if self.writer.is_closing() and not to_the_end:
                return
        await self._send(h11.EndOfMessage())

    async def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self.reader.read(READ_BYTES))
        return event

    async def _send(self, *events: h11.Event) -> None:
        data = b"".join(self._http.send(event) or b"" for event in events if event != h11.Data(b""))
        if not self.writer.is_closing():
            self.writer.write(data)
            with suppress(OSError):
                await self.writer.drain()
