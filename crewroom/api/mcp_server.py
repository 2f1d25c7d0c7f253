"""Crewroom's tools, served over MCP. Imported on first use, since the library is slow to load."""

import json
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from crewroom import protocol
from crewroom.outage import OUTAGE, Unavailable
from crewroom.sockets import in_thread
from crewroom.tools.toolbox import Toolbox
from workspace.errors import Problem


def new_manager() -> StreamableHTTPSessionManager:
    server = Server(protocol.MCP_SERVER_NAME, on_list_tools=_list_tools, on_call_tool=_call_tool)
    checked_already = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # by `McpEndpoint`
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True, security_settings=checked_already)


async def _list_tools(context: ServerRequestContext[Any, Any], params: object) -> types.ListToolsResult:
    assert context.request is not None
    if relay := context.request.scope["relay"]:
        try:
            return types.ListToolsResult(tools=await relay.list_tools())
        except Problem as problem:
            raise MCPError(types.INTERNAL_ERROR, problem.message) from None
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.input_schema,
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.read_only,
                    destructive_hint=tool.overwrites,
                    open_world_hint=tool.reaches_outside,
                ),
            )
            for tool in (await in_thread(Toolbox)(context.request.scope["principal"])).listed()
        ]
    )


async def _call_tool(
    context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request is not None
    by, relay = context.request.scope["principal"], context.request.scope["relay"]
    try:
        if relay:
            return await relay.call_tool(params.name, params.arguments or {})
        result = await (await in_thread(Toolbox)(by)).call(params.name, params.arguments or {})
    except (Problem, *OUTAGE) as error:
        problem = error if isinstance(error, Problem) else Unavailable("Check before you call it again.")
        return types.CallToolResult(content=[types.TextContent(text=problem.message)], is_error=True)
    return types.CallToolResult(content=[types.TextContent(text=json.dumps(result, ensure_ascii=False))])
