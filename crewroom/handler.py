"""Django's ASGI handler, with one visit to a standing thread for each request.

Django's own starts a thread for the request and goes to it four times, which costs more than most views do.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import FileResponse, HttpResponseBase

from crewroom.observing.context import now_doing

MOST_THREADS = 200  # each is started only when all the others are busy
REFRESHES_AT_ONCE = 2  # Python runs one thread at a time, so more would only hold up people's requests and runs' steps

_LEAD_BACK_TO_REQUEST = ("user", "auser", "htmx", "_messages")  # so only the collector could free it

_threads = ThreadPoolExecutor(MOST_THREADS, "request")
_refreshing = ThreadPoolExecutor(REFRESHES_AT_ONCE, "refresh")


class Django(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with closing(body):
            loop = asyncio.get_running_loop()
            threads = _refreshing if any(name == b"x-watched" for name, _ in scope["headers"]) else _threads
            response = await loop.run_in_executor(threads, copy_context().run, self._answer, scope, body)
            await (self._stream(response, receive, send) if response.streaming else self.send_response(response, send))

    def _answer(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=scope)
        try:
            request, refusal = self.create_request(scope, body)
            now_doing().request = request  # which comes to know its route
            response: Any = self.get_response(request) if request else refusal
        finally:
            close_old_connections()
        if not response.streaming:
            response.close()
            for name in _LEAD_BACK_TO_REQUEST if request else ():
                vars(request).pop(name, None)
        elif isinstance(response, FileResponse):
            response.block_size = self.chunk_size
        return response

    async def _stream(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        """Its chunks are made in a thread of its own, which may keep a cursor open. It ends if the client leaves."""
        sending = asyncio.create_task(self.send_response(response, send))
        leaving = asyncio.create_task(receive())
        leaving.add_done_callback(lambda _: sending.cancel())
        try:
            await asyncio.wait([sending])
            if not sending.cancelled():
                sending.result()
        finally:
            leaving.cancel()
            sending.cancel()
            await sync_to_async(response.close)()
