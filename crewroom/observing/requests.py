"""Around every request and socket: an id, an access line and the counts."""

import logging
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

from crewroom import protocol
from crewroom.observing import tallies
from crewroom.observing.context import Doing, doing
from crewroom.observing.logs import ACCESS

type Application = Callable[[Any, Any, Any], Awaitable[None]]

access = logging.getLogger(ACCESS)

UNMATCHED = "unmatched"
CLIENT_LEFT = 499  # as nginx calls it
_METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
_PROBES = frozenset(["/healthz", "/readyz", "/metrics"])
_SOCKET_ROUTES = {"daemon": protocol.SOCKET_PATH, "browser": "/w/<slug:slug>/live"}


def observed(application: Application) -> Application:
    async def observe(scope: Any, receive: Any, send: Any) -> None:
        now = Doing(request_id=os.urandom(8).hex(), address=(scope.get("client") or [""])[0])
        before = doing.set(now)
        try:
            await (_request if scope["type"] == "http" else _socket)(application, now, scope, receive, send)
        finally:
            now.request = None  # a task that it started may keep the rest for long
            doing.reset(before)

    return observe


async def _request(application: Application, now: Doing, scope: Any, receive: Any, send: Any) -> None:
    began, status = time.perf_counter(), CLIENT_LEFT
    now.fixed_route = _route_outside_django(scope["path"])

    async def send_with_id(message: Any) -> None:
        nonlocal status
        if message["type"] == "http.response.start":
            status = message["status"]
            message["headers"] = [*message.get("headers", ()), (b"X-Request-ID", now.request_id.encode())]
        await send(message)

    try:
        await application(scope, receive, send_with_id)
    except Exception:
        status = 500
        raise
    finally:
        seconds, route = time.perf_counter() - began, now.route
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        tallies.count(tallies.REQUESTS, method, route, str(status))
        tallies.observe(tallies.REQUEST_SECONDS, seconds, route)
        _log(now, method, route, status, seconds)


async def _socket(application: Application, now: Doing, scope: Any, receive: Any, send: Any) -> None:
    began, is_open = time.perf_counter(), False
    kind = "daemon" if scope["path"] == protocol.SOCKET_PATH else "browser"
    now.fixed_route = _SOCKET_ROUTES[kind] if kind == "daemon" or scope["path"].endswith("/live") else UNMATCHED

    async def send_and_count(message: Any) -> None:
        nonlocal is_open
        if message["type"] == "websocket.accept":
            is_open = True
            tallies.count_sockets(kind, +1)
        await send(message)

    try:
        await application(scope, receive, send_and_count)
    finally:
        if is_open:
            tallies.count_sockets(kind, -1)
        _log(now, "SOCKET", now.route, 101 if is_open else 403, time.perf_counter() - began)


def _route_outside_django(path: str) -> str:
    if path.startswith(settings.STATIC_URL):
        return f"{settings.STATIC_URL}<path>"
    if path.startswith(f"{protocol.MCP_PATH}/"):
        return f"{protocol.MCP_PATH}/<name>"
    return path if path == protocol.MCP_PATH else UNMATCHED


def _log(now: Doing, method: str, route: str, status: int, seconds: float) -> None:
    level = logging.DEBUG if status == 200 and route in _PROBES else logging.INFO
    if access.isEnabledFor(level):
        facts = {"method": method, "status": status, "duration_ms": round(seconds * 1000, 1), "address": now.address}
        access.log(level, "%s %s %d %.0f ms", method, route, status, seconds * 1000, extra={"access": facts})
