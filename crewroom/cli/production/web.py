"""daphne, which on SIGTERM takes no new connection, finishes its requests, and sends its sockets elsewhere."""

import asyncio
import gc
import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server, twisted_loop
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from django.urls import get_resolver

from crewroom import health, protocol
from crewroom.cli.embedded.bounded import bound_requests
from crewroom.cli.memory import keep_small
from crewroom.cli.production.knocking import ignore_new_connections
from crewroom.cli.production.life import leave, on_stop, say_ready, stay_present
from crewroom.routing import build_application
from workspace.errors import Problem

BACKLOG = 1024  # when one server stops, all its sockets come to the others at once
HANDSHAKE_SECONDS = 50  # and wait their turn. daphne would drop them after 5
LAST_KNOCK_SECONDS = 0.1  # for a connection that is half made
QUIET_SECONDS = 0.3  # for a request to arrive on a connection that was just accepted
SWITCH_SECONDS = 0.0002  # while a thread draws a long page, another waits this long for Python after each read or write
COLLECT_AFTER = (10_000, 10, 20)  # by default a request's objects grow old, and full collections stall every socket
SOCKET_THREADS = 6  # whatever the cores. Each holds a connection, which makes all its plans again after an ANALYZE
PROBES = ("/healthz", "/readyz")

log = logging.getLogger(__name__)


class DrainingServer(Server):
    port: Any = None

    def listen_success(self, port: Any) -> None:
        super().listen_success(port)
        self.port = port
        bound_requests(self.http_factory)

    async def drain(self) -> None:
        await asyncio.sleep(settings.DRAIN_DELAY_SECONDS)  # for a balancer that polls /readyz
        deadline = time.monotonic() + settings.DRAIN_SECONDS
        await self._stop_listening()
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < QUIET_SECONDS:
            if at_work := self._at_work():
                busy_at = time.monotonic()
            if busy_at > deadline:
                log.warning("Stopping with %s requests or sockets still open.", len(at_work))
                return
            for socket in at_work:
                if isinstance(socket, WebSocketProtocol) and socket.state == socket.STATE_OPEN:
                    socket.serverClose(protocol.RECONNECT)
            await asyncio.sleep(0.02)

    async def _stop_listening(self) -> None:
        with suppress(OSError):  # some sandboxes have no such filter
            ignore_new_connections(self.port.socket)
        await asyncio.sleep(LAST_KNOCK_SECONDS)
        self.port.numberAccepts = BACKLOG
        self.port.doRead()
        self.port.stopListening()

    def _at_work(self) -> list[Any]:
        return [
            connection
            for connection, details in self.connections.items()
            if "disconnected" not in details
            or ("application_instance" in details and not details["application_instance"].done())
        ]


def serve(host: str, port: int) -> None:
    keep_small()
    twisted_loop.set_default_executor(ThreadPoolExecutor(SOCKET_THREADS, "socket"))
    get_resolver().url_patterns  # noqa: B018  (so that the first request doesn't wait for imports)
    server = DrainingServer(
        _behind_a_balancer(build_application()),
        endpoints=[f"{where}:backlog={BACKLOG}" for where in build_endpoint_description_strings(host=host, port=port)],
        signal_handlers=False,
        websocket_timeout=-1,
        websocket_connect_timeout=HANDSHAKE_SECONDS,
        websocket_handshake_timeout=HANDSHAKE_SECONDS,
        websocket_max_message_size=protocol.MAX_FRAME_BYTES,
        websocket_max_frame_size=protocol.MAX_FRAME_BYTES,
        ready_callable=lambda: say_ready(f"The web server listens on {host}:{port}, for {settings.BASE_URL}"),
    )
    stay_present("web")
    gc.freeze()
    gc.set_threshold(*COLLECT_AFTER)
    sys.setswitchinterval(SWITCH_SECONDS)
    on_stop(lambda: asyncio.run_coroutine_threadsafe(server.drain(), twisted_loop).result())
    server.run()
    if not server.listening_addresses:
        raise Problem(f"Can't listen on {host}:{port}.")
    leave(1)


def _behind_a_balancer(application: Any) -> Any:
    async def handle(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["path"] in PROBES and scope["type"] == "http":  # it asks by this server's own address
            scope = {**scope, "headers": [(b"host", b"localhost")]}

        async def send_and_close_if_draining(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start" and health.draining.is_set():
                message = {**message, "headers": [*message["headers"], (b"Connection", b"close")]}
            await send(message)

        await application(scope, receive, send_and_close_if_draining)

    return handle
