"""daphne gathers a whole request in memory before Django, or any token check, sees it. This bounds what it gathers."""

import json
from typing import Any

from daphne.http_protocol import HTTPFactory, WebRequest
from twisted.web import http

from workspace.errors import TooLarge
from workspace.models.attachments import MAX_ATTACHMENT

_MESSAGE = f"An attachment can be at most {MAX_ATTACHMENT // 2**20} MiB, and any other request less."
_REFUSAL = json.dumps({"error": {"code": TooLarge.code, "message": _MESSAGE}, "message": _MESSAGE}).encode()


class BoundedRequest(WebRequest):
    received = 0

    def handleContentChunk(self, data: bytes) -> None:
        # The rest is read and dropped: a client that is still sending wouldn't see an answer.
        self.received += len(data)
        if self.received <= MAX_ATTACHMENT:
            super().handleContentChunk(data)

    def process(self) -> Any:
        if self.received <= MAX_ATTACHMENT:
            return super().process()
        self.setResponseCode(TooLarge.status)
        self.setHeader(b"Content-Type", b"application/json")
        self.write(_REFUSAL)
        return http.Request.finish(self)


def bound_requests(factory: HTTPFactory) -> None:
    build = factory.buildProtocol

    def build_bounded(address: object) -> Any:
        channel = build(address)
        channel.requestFactory = BoundedRequest
        return channel

    factory.buildProtocol = build_bounded
