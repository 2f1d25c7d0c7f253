"""An agent's local MCP server. It runs outside the sandbox with its credentials, and the server rules on each call."""

import asyncio
import json
import shutil
from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crewroom.daemon.calls import dig
from crewroom.daemon.clipping import Excerpt, storable
from crewroom.daemon.environment import minimal_environment
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.processes import ProcessTree, read_into, read_text
from crewroom.daemon.run import Run
from crewroom.daemon.scrubbing import OUTPUT, masked, safe
from crewroom.masking import Masker, map_strings
from crewroom.protocol import (
    CallEnded,
    CallVerdict,
    CallWanted,
    McpServer,
    Notice,
    Returned,
    ToolsListed,
    ToolsWithheld,
    digest_of,
)

_UNKNOWN_METHOD = {"error": {"code": -32601, "message": "Crewroom passes on only this server's tools."}}
MAX_WHOLE_BYTES = 3 * 2**20
_PROTOCOL = "2025-06-18"


class LocalMcpServer:
    def __init__(self, run: Run, server: McpServer) -> None:
        self._run, self._server, self._credentials = run, server, Masker(server.env.values())
        self._ids, self._waiting = count(1), dict[int, asyncio.Future[dict[str, Any]]]()
        self._stack, self._starting = AsyncExitStack(), asyncio.Lock()
        self._tree: ProcessTree | None = None
        self._greeting: dict[str, Any] = {}
        self._readers: list[asyncio.Task[None]] = []
        self._log = Excerpt(run.masker, 4_000)

    async def answer(self, message: dict[str, Any]) -> dict[str, Any]:
        """The `result` or `error` for a request of the tool's."""
        params = message.get("params") if isinstance(message.get("params"), dict) else {}
        try:
            reply = await self._answer(str(message.get("method")), params or {})
        except RunFailed as failure:
            self._run.transcript.record(Notice(text=str(failure)))
            reply = {"error": {"code": -32603, "message": str(failure)}}
        return map_strings(reply, self._credentials.mask)

    async def close(self) -> None:
        await self._stack.aclose()
        for reader in self._readers:
            reader.cancel()

    async def _answer(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        if method not in ("initialize", "ping", "tools/list", "tools/call"):
            return _UNKNOWN_METHOD
        await self._start()
        if self._readers[-1].done():  # or a call that can't be sent would use up its approval
            raise self._ended()
        if method == "initialize":
            return {"result": self._greeting | {"capabilities": {"tools": {}}}}
        if method == "tools/call":
            return await self._call(str(params.get("name"))[:200], params.get("arguments") or {})
        reply = await self._request(method, {"cursor": params["cursor"]} if "cursor" in params else {})
        if names := [storable(str(dig(tool, "name"))) for tool in dig(reply, "result", "tools") or []]:
            listed = ToolsListed(lease=self._run.lease, server=self._server.name, tools=names)
            withheld = (await self._run.computer.server.ask("/listed-tools", listed, ToolsWithheld)).tools
            reply["result"]["tools"] = [tool for tool in reply["result"]["tools"] if dig(tool, "name") not in withheld]
        return reply

    async def _call(self, tool: str, arguments: Any) -> dict[str, Any]:
        run, server = self._run, self._run.computer.server
        shown = masked(arguments, run.masker)
        if not isinstance(shown, dict):
            return {"error": {"code": -32602, "message": "The arguments must be an object."}}
        wanted = CallWanted(
            lease=run.lease, server=self._server.name, tool=storable(tool), arguments=shown, digest=digest_of(arguments)
        )
        verdict = await server.ask("/calls", wanted, CallVerdict)
        if verdict.refusal:
            return {"result": {"content": [{"type": "text", "text": verdict.refusal}], "isError": True}}
        try:
            reply = await self._request("tools/call", {"name": tool, "arguments": arguments})
        except RunFailed as failure:
            problem = safe(str(failure), run.masker, OUTPUT)
            await server.tell("/call-results", CallEnded(id=verdict.id, failed=True, result=problem, has_reply=False))
            raise RunFailed(f"The call got no reply, and may have acted. {failure}") from None
        failed = "error" in reply or bool(dig(reply, "result", "isError"))
        result = safe(json.dumps(dig(reply, "result", "content") or reply, ensure_ascii=False), run.masker, OUTPUT)
        whole = self._whole(reply) if verdict.attests else Returned()
        await server.tell("/call-results", CallEnded(id=verdict.id, failed=failed, result=result, whole=whole))
        return reply

    def _whole(self, reply: dict[str, Any]) -> Returned:
        """One too large to send attests nothing."""
        result = masked(reply.get("result"), self._run.masker)
        parts = content if isinstance(content := dig(result, "content"), list) else []
        texts = [str(dig(part, "text")) for part in parts if dig(part, "type") == "text"]
        structured = dig(result, "structuredContent")
        whole = Returned(texts=texts) if structured is None else Returned(structured=structured)
        return whole if len(whole.model_dump_json().encode()) <= MAX_WHOLE_BYTES else Returned()

    async def _start(self) -> None:
        async with self._starting:
            if self._tree:
                return
            server, computer = self._server, self._run.computer
            if not (program := shutil.which(server.command)):
                raise RunFailed(f"The MCP server {server.name} can't start: this computer has no {server.command}.")
            # Not in the run's folder, from which it might load code that the agent wrote.
            folder = Path(self._stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
            launch = computer.launcher.launch([program, *server.args], minimal_environment() | server.env, folder)
            tree = self._tree = await self._stack.enter_async_context(launch)
            self._readers = [*map(asyncio.create_task, (read_into(self._log, tree.stderr), self._read_replies(tree)))]
            hello = {
                "protocolVersion": _PROTOCOL,
                "capabilities": {},
                "clientInfo": {"name": "crewroom", "version": "1"},
            }
            self._greeting = (await self._request("initialize", hello)).get("result") or {}
            self._write(method="notifications/initialized")

    async def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        number = next(self._ids)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._write(id=number, method=method, params=params)
        await asyncio.wait([reply, self._readers[-1]], return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            raise self._ended()
        return {key: value for key, value in reply.result().items() if key in ("result", "error")}

    def _ended(self) -> RunFailed:
        return RunFailed(f"The MCP server {self._server.name} ended. It said: {self._log.tail(600) or 'nothing'}")

    def _write(self, **message: Any) -> None:
        assert self._tree
        self._tree.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _read_replies(self, tree: ProcessTree) -> None:
        pieces: list[str] = []
        async for text in read_text(tree.stdout):
            *ends, rest = text.split("\n")
            for end in ends:
                self._take("".join([*pieces, end]))
                pieces.clear()
            pieces.append(rest)

    def _take(self, line: str) -> None:
        try:
            message = json.loads(line)
            if "method" not in message:
                self._waiting.pop(message["id"]).set_result(message)
            elif "id" in message:
                self._write(id=message["id"], **({"result": {}} if message["method"] == "ping" else _UNKNOWN_METHOD))
        except (ValueError, KeyError, TypeError):
            self._log.add(line)
