"""daphne gathers a whole request in memory before Django, or any token check, sees it. This bounds what it gathers."""

import gc
import json
from typing import Any

from daphne.http_protocol import HTTPFactory, WebRequest
from twisted.web import http

from workspace.errors import TooLarge
from workspace.models.attachments import MAX_ATTACHMENT

_COLLECT_AFTER = 8 * 2**20  # bytes of bodies
_MESSAGE = f"An attachment can be at most {MAX_ATTACHMENT // 2**20} MiB, and any other request less."
_REFUSAL = json.dumps({"error": {"code": TooLarge.code, "message": _MESSAGE}, "message": _MESSAGE}).encode()


class BoundedRequest(WebRequest):
    received = 0
    uncollected = 0  # by all requests

    def handleContentChunk(self, data: bytes) -> None:
        # The rest is read and dropped: a client that is still sending wouldn't see an answer.
        self.received += len(data)
        if self.received <= MAX_ATTACHMENT:
            super().handleContentChunk(data)

    def process(self) -> Any:
        # A finished request keeps its body in a cycle, and the collector counts objects, not bytes.
        BoundedRequest.uncollected += self.received
        if BoundedRequest.uncollected > _COLLECT_AFTER:
            BoundedRequest.uncollected = 0
            gc.collect()
        if self.received <= MAX_ATTACHMENT:
            return super().process()
        self.setResponseCode(TooLarge.status)
        self.setHeader(b"Content-Type", b"application/json")
        self.write(_REFUSAL)
        return http.Request.finish(self)


def bound_requests(factory: HTTPFactory) -> None:
    # Or a socket's message that is too large would drop the connection without saying why.
    factory.server.ws_factory.setProtocolOptions(failByDrop=False)
    build = factory.buildProtocol

    def build_bounded(address: object) -> Any:
        channel = build(address)
        channel.requestFactory = BoundedRequest
        return channel

    factory.buildProtocol = build_bounded
