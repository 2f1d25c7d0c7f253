"""The tool's process as a JSON-RPC peer."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from acp.connection import Connection, MethodHandler
from acp.meta import PROTOCOL_VERSION
from pydantic import ValidationError

from crewroom.daemon.clipping import Excerpt
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.executors.acp.wire import Capabilities, Initialized, Message
from crewroom.daemon.processes import ProcessTree, describe_exit, read_text
from crewroom.masking import Masker

LOG_TAIL = 1_000
LOG_LINE = 20_000


class ToolGone(RunFailed):
    pass


class Peer:
    def __init__(
        self, tree: ProcessTree, label: str, masker: Masker, handler: MethodHandler, on_log_line: Callable[[str], None]
    ) -> None:
        self.tree, self.label, self.on_log_line = tree, label, on_log_line
        self.connection = Connection(handler, tree.stdin, tree.stdout)
        self.log = Excerpt(masker, 8 * LOG_TAIL)
        self.reading_log = asyncio.create_task(self.read_log())

    async def read_log(self) -> None:
        unfinished = ""
        async for text in read_text(self.tree.stderr):
            self.log.add(text)
            *lines, unfinished = (unfinished[:LOG_LINE] + text).split("\n")
            for line in lines:
                self.on_log_line(line)

    async def initialize(self) -> Capabilities:
        # No file or terminal capability: the tool does its own work, and asks first.
        params = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        return (await self.request("initialize", params, Initialized)).agent_capabilities

    async def request[Reply: Message](self, method: str, params: dict[str, Any], reply: type[Reply]) -> Reply:
        """Raises RequestError if the tool answers with an error."""
        try:
            return reply.model_validate(await self.connection.send_request(method, params))
        except ValidationError:
            raise RunFailed(
                f"{self.label} answered {method} with something that isn't ACP. Check its version."
            ) from None
        except ConnectionError:
            await asyncio.wait([self.tree.status, self.reading_log], timeout=2)
            how = describe_exit(self.tree.status.result()) if self.tree.status.done() else "closed its output"
            said = self.log.tail(LOG_TAIL) or "nothing"
            raise ToolGone(f"{self.label} {how} before it had finished. It said: {said}") from None

    async def notify(self, method: str, params: dict[str, Any]) -> None:
        with suppress(ConnectionError):
            await self.connection.send_notification(method, params)

    async def close(self, patience: float) -> None:
        """A tool that sees its input end saves its conversation and exits."""
        await self.connection.close()
        self.tree.stdin.close()
        await asyncio.wait([self.tree.status], timeout=patience)
        self.reading_log.cancel()
