"""An agent's remote MCP servers, as its run reaches them: with the run's token, and never with their credentials."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from crewroom import protocol
from crewroom.actions.side_effects import end_call, end_without_reply, note_listed_tools, note_unreachable, rule_on_call
from crewroom.masking import Masker, map_strings
from crewroom.outage import patiently
from crewroom.outbound import guarded_client
from crewroom.sockets import in_thread
from runs.models import ToolUse
from runs.principal import RunPrincipal
from workspace.errors import NotFound, Problem
from workspace.principal import Principal

CALL_SECONDS, LIST_SECONDS = 300, 25
MOST_PAGES = 20
# Any other code may be the client's own, for a connection that broke or a proxy's error page.
_TURNED_AWAY = (types.METHOD_NOT_FOUND, types.INVALID_PARAMS)


@dataclass(frozen=True)
class Relay:
    by: RunPrincipal
    name: str
    url: str
    headers: dict[str, str]
    masker: Masker
    in_order: asyncio.Lock  # as for a `Toolbox`

    @classmethod
    def to(cls, name: str, principal: Principal, in_order: asyncio.Lock | None = None) -> "Relay":
        by = RunPrincipal.required(principal)
        setup = by.run.agent.accepted_version.unseal()
        for server in setup.config.mcp_servers:
            if server.name == name and server.url:
                headers, masker = setup.secrets.mcp_headers[name], Masker(setup.secrets.all())
                return cls(by, name, server.url, headers, masker, in_order or asyncio.Lock())
        raise NotFound("This agent has no remote MCP server of that name.")

    async def list_tools(self) -> list[types.Tool]:
        return [tool for tool, is_offered in await self.callable() if is_offered]

    async def callable(self) -> list[tuple[types.Tool, bool]]:
        """Each with whether the agent is offered it."""

        async def every_page(client: Client) -> list[types.Tool]:
            tools, cursor = [], None
            for _ in range(MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    break
            return tools

        try:
            tools = await self._with_server(every_page, LIST_SECONDS)
        except Problem as problem:
            await in_thread(note_unreachable)(self.by, self.name, problem.message)
            raise
        unlisted = await in_thread(note_listed_tools)(self.by, self.name, [tool.name for tool in tools])
        # With no output schema, since a refusal or a masked result wouldn't fit it.
        return [
            (self._masked(tool.model_copy(update={"output_schema": None})), tool.name not in unlisted) for tool in tools
        ]

    async def call_tool(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        digest = protocol.digest_of(arguments)
        async with self.in_order:
            ruling = await in_thread(rule_on_call)(
                self.by, server=self.name, tool=tool, arguments=arguments, digest=digest
            )
        if ruling.refusal:
            raise Problem(ruling.refusal)
        use = ToolUse.objects.filter(pk=ruling.use.pk)
        result = self._masked(await self._send(use, tool, arguments))
        said = "\n".join(
            part.text if isinstance(part, types.TextContent) else f"({part.type})" for part in result.content
        )
        texts = [part.text for part in result.content if isinstance(part, types.TextContent)]
        whole = protocol.Returned(structured=result.structured_content, texts=texts)
        await patiently(end_call)(use, failed=bool(result.is_error), result=said, whole=whole)
        return types.CallToolResult(
            content=result.content, structured_content=result.structured_content, is_error=result.is_error
        )

    async def _send(self, use: QuerySet[ToolUse], tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """Records one that gives no result: as failed only if the server can't have begun it."""
        may_have_begun, results = False, []

        async def send(client: Client) -> None:
            nonlocal may_have_begun
            may_have_begun = True
            try:
                results.append(await client.call_tool(tool, arguments))
            except MCPError as error:
                may_have_begun = error.code not in _TURNED_AWAY
                raise

        try:
            await self._with_server(send, CALL_SECONDS)
        except Problem as problem:
            if results:  # only the goodbye failed
                return results[0]
            if not may_have_begun:
                await patiently(end_call)(use, failed=True, result=problem.message)
                raise
            await in_thread(end_without_reply)(use, problem.message)
            raise Problem(f"{problem.message} It may have acted.") from None
        return results[0]

    async def _with_server[T](self, work: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        """A connection of its own, so that any server process can take any call."""
        try:
            async with (
                asyncio.timeout(seconds),
                guarded_client(self.headers, seconds) as http,
                Client(streamable_http_client(self.url, http_client=http)) as client,
            ):
                return await work(client)
        except TimeoutError:
            raise Problem(f"The MCP server {self.name} didn't answer in {seconds} s.") from None
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            cause = self.masker.mask(str(error) or type(error).__name__)[:500].rstrip(".")
            raise Problem(f"The MCP server {self.name} failed: {cause}.") from None

    def _masked[M: (types.Tool, types.CallToolResult)](self, model: M) -> M:
        return model.model_validate(
            map_strings(model.model_dump(mode="json", by_alias=True, exclude_none=True), self.masker.mask)
        )
