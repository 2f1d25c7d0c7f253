from typing import Any, cast

from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.urls import path, re_path

from crewroom import protocol
from crewroom.api.daemon_socket import DaemonSocket
from crewroom.api.mcp import McpEndpoint
from crewroom.handler import Django
from crewroom.observing.requests import Application, observed
from crewroom.proxies import as_forwarded
from crewroom.web.live import LiveSocket

SOCKETS: list[tuple[str, Any]] = [
    (protocol.SOCKET_PATH.removeprefix("/"), DaemonSocket.as_asgi()),
    ("w/<slug:slug>/live", CookieMiddleware(LiveSocket.as_asgi())),
]


class NoSocketHere(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


def build_application() -> Application:
    django, mcp = Django(), McpEndpoint()

    async def http(scope: Any, receive: Any, send: Any) -> None:
        await (mcp if f"{scope['path']}/".startswith(f"{protocol.MCP_PATH}/") else django)(scope, receive, send)

    routes: Any = [*(path(*socket) for socket in SOCKETS), re_path("", cast(Any, NoSocketHere.as_asgi()))]
    router = observed(ProtocolTypeRouter({"http": http, "websocket": URLRouter(routes)}))

    async def behind_proxies(scope: Any, receive: Any, send: Any) -> None:
        await router(cast(Any, as_forwarded(scope, settings.TRUSTED_PROXIES)), receive, send)

    return behind_proxies if settings.TRUSTED_PROXIES else router
