"""Takes every connection that a run makes, and decides where it may go."""

import asyncio
import json
import logging
import re
import secrets
import socket
from collections.abc import Coroutine, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import h11
import httpx2

from crewroom.daemon.errors import RunFailed
from crewroom.daemon.gateway.hosts import LOCALHOST, Origin, fits, local_port
from crewroom.daemon.gateway.keys import Keys
from crewroom.daemon.gateway.local_mcp import LocalMcpServer
from crewroom.daemon.gateway.provider import Provider
from crewroom.daemon.gateway.upstream import connect, splice
from crewroom.daemon.gateway.wire import Request, Wire
from crewroom.daemon.run import Run
from crewroom.protocol import MCP_PATH, Blocked, Fetching

log = logging.getLogger(__name__)

PORT_IN_SANDBOX = 61_080  # above the range that Linux picks ports from
MOST_TOLD = 50
MOST_CONNECTIONS = 200
_REFUSALS = {
    "unlisted": "Crewroom's sandbox doesn't reach {}. The computer's owner can allow it from this run's card.",
    "upload": "Crewroom's sandbox only downloads from {}.",
    "not_a_model_call": "Crewroom's sandbox makes only model calls to {}.",
}

type Rule = Literal["unlisted", "upload", "not_a_model_call"]


class Gateway:
    """Without a sandbox it refuses nothing, and only meters."""

    def __init__(self, run: Run, keys: Keys, providers: Sequence[str] = (), tunnels: Sequence[str] = ()) -> None:
        self._run, self.is_sandboxed, self._provider = run, keys.conceals, Provider(run, keys)
        self._providers, self._tunnels = Origin.each(providers), tunnels
        self.meters = bool(self._providers)
        self._crewroom = Origin.of(run.computer.server.url)
        self._registries, self.hosts = run.computer.registries, run.computer.hosts
        self.port = PORT_IN_SANDBOX
        self.local_servers: dict[str, LocalMcpServer] = {}
        self._told: set[tuple[str, str]] = set()
        self._has_fetched = False
        self._tasks: set[asyncio.Task[Any]] = set()

    def listen_on_this_computer(self) -> None:
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self.listen_on(listener, self.port)

    def listen_on(self, listener: socket.socket, port: int) -> None:
        async def serve() -> None:
            with closing(await asyncio.start_server(partial(self._accept, port), sock=listener)):
                await asyncio.Event().wait()

        self._spawn(serve())

    def inner_ports(self) -> set[int]:
        """Those of this computer that a sandbox finds on its own loopback."""
        addresses = [self._crewroom.address, *self._providers, *self._registries.origins, *self.hosts.rules]
        return {self.port, *filter(None, map(local_port, addresses))}

    def proxy_variables(self) -> dict[str, str]:
        # Without a sandbox, a model on loopback would otherwise be reached past the meter.
        direct = "localhost,127.0.0.1,::1" if self.is_sandboxed or not any(map(local_port, self._providers)) else ""
        variables = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{self.port}") | {"NO_PROXY": direct}
        return variables | {name.lower(): value for name, value in variables.items()}

    def report_blocked(self, address: str, rule: Rule, request: str = "") -> None:
        if (address, rule) not in self._told and len(self._told) < MOST_TOLD:
            self._told.add((address, rule))
            self._run.transcript.record(Blocked(address=address[-300:], rule=rule, request=request))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(server.close() for server in self.local_servers.values()))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _accept(self, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tasks) > MOST_CONNECTIONS:
            writer.close()  # or one run could use up the daemon's descriptors
        else:
            self._spawn(self._serve(port, Wire(reader, writer)))

    async def _serve(self, port: int, wire: Wire) -> None:
        try:
            if port == self.port:
                await self._serve_as_proxy(wire)
            else:
                await self._serve_connection(Origin("https", LOCALHOST, port), wire, is_proxied=False)
        except (OSError, EOFError, ValueError, h11.ProtocolError, httpx2.HTTPError, httpx2.InvalidURL):
            pass  # either end broke off, or doesn't speak HTTP
        except Exception:
            log.exception("The gateway of run %s met a fault.", self._run.lease.run)
        finally:
            wire.writer.close()

    async def _serve_as_proxy(self, wire: Wire) -> None:
        while request := await wire.next_request():
            if request.method == "CONNECT":
                return await self._serve_connection(Origin.of(f"https://{request.target}"), wire, is_proxied=True)
            if request.target.startswith("/"):
                await self._answer_as_mcp_server(request, wire)
            else:
                target = re.sub(r"^\w+://[^/?]*/?", "/", request.target)
                await self._answer(Origin.of(request.target), replace(request, target=target), wire)
        return None

    async def _serve_connection(self, wanted: Origin, wire: Wire, *, is_proxied: bool) -> None:
        if read := self._read_origin(wanted.address):
            if is_proxied:
                wire.begin_tunnel()
            if read.scheme == "https":
                await wire.writer.start_tls(self._run.computer.authority.context_for(read.host))
            inner = Wire(wire.reader, wire.writer)
            while (request := await inner.next_request()) and request.target.startswith("/"):
                await self._answer(read, request, inner)
        elif self._is_open(wanted.address):
            try:
                await self._note_fetch(wanted.address)
                onward = await connect(self._crewroom if wanted.address == self._crewroom.address else wanted)
            except (OSError, EOFError, RunFailed) as error:
                return await wire.refuse(502, f"Can't reach {wanted.address}: {error}") if is_proxied else None
            if is_proxied:
                wire.begin_tunnel()
            await splice(wire, *onward)
        elif is_proxied:
            await self._refuse(wire, wanted.address, "unlisted")
        else:
            self.report_blocked(wanted.address, "unlisted")
        return None

    def _read_origin(self, address: str) -> Origin | None:
        """An address whose requests are looked at, one by one."""
        return self._providers.get(address) or (
            None if self._is_open(address) else self._registries.origins.get(address)
        )

    def _is_open(self, address: str) -> bool:
        listed = self.hosts.allows(address) or any(fits(address, rule) for rule in self._tunnels)
        return listed or address == self._crewroom.address or not self.is_sandboxed

    async def _answer(self, wanted: Origin, request: Request, wire: Wire) -> None:
        address, upstream = wanted.address, self._run.computer.upstream
        origin = self._read_origin(address)  # with its own scheme, or a key could be sent in the clear
        try:
            if origin and address in self._providers:
                if not await self._provider.answer(origin, request, wire):
                    await self._refuse(wire, address, "not_a_model_call", request)
            elif origin and request.method in ("GET", "HEAD") and not request.body:
                await self._registries.note_use_of(origin)
                headers = [header for header in request.headers if "method" not in header[0]]  # X-HTTP-Method-Override
                await upstream.relay(origin, replace(request, headers=headers), wire)
            elif origin and request.path.endswith("/security/advisories/bulk"):
                await wire.refuse(404, "Crewroom's sandbox makes no audits.")  # npm tries one at every install
            elif origin or not self._is_open(address):
                await self._refuse(wire, address, "upload" if origin else "unlisted", request)
            else:
                await self._note_fetch(address)
                await upstream.relay(wanted, request, wire)
        except RunFailed as failure:
            await wire.refuse(400, str(failure))
        except httpx2.TransportError as error:
            await wire.refuse(502, f"Can't reach {address}: {error}")

    async def _note_fetch(self, address: str) -> None:
        """The run is untrusted before the first byte of a reply comes."""
        if not self._has_fetched and address != self._crewroom.address and self.hosts.allows(address):
            await self._run.computer.server.tell("/fetches", Fetching(lease=self._run.lease, address=address[-300:]))
            self._has_fetched = True

    async def _refuse(self, wire: Wire, address: str, rule: Rule, request: Request | None = None) -> None:
        self.report_blocked(address, rule, f"{request.method} {request.path}" if request else "")
        await wire.refuse(403, _REFUSALS[rule].format(address))

    async def _answer_as_mcp_server(self, request: Request, wire: Wire) -> None:
        server = self.local_servers.get(request.path.removeprefix(f"{MCP_PATH}/"))
        token = f"Bearer {self._run.assignment.token}".encode()
        if not (server and secrets.compare_digest(request.header("authorization").encode(), token)):
            return await wire.refuse(404, "There is nothing here.")
        if request.method != "POST":
            return await wire.refuse(405, "This server only answers requests.")
        message = json.loads(request.body)
        if not isinstance(message, dict) or "id" not in message:
            return await wire.reply(202, b"")
        reply = {"jsonrpc": "2.0", "id": message["id"], **await server.answer(message)}
        return await wire.reply(200, json.dumps(reply).encode())
