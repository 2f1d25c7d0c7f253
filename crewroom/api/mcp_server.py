"""Crewroom's tools, served over MCP. Imported on first use, since the library is slow to load."""

import json
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from crewroom import protocol
from crewroom.sockets import in_thread
from crewroom.tools.tracker import TOOLS
from workspace.errors import NotFound, Problem

_BY_NAME = {tool.name: tool for tool in TOOLS}


def new_manager() -> StreamableHTTPSessionManager:
    server = Server(protocol.MCP_SERVER_NAME, on_list_tools=_list_tools, on_call_tool=_call_tool)
    checked_already = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # by `McpEndpoint`
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True, security_settings=checked_already)


async def _list_tools(context: ServerRequestContext[Any, Any], params: object) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.input_schema,
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
                ),
            )
            for tool in TOOLS
        ]
    )


async def _call_tool(
    context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request is not None
    try:
        if params.name not in _BY_NAME:
            raise NotFound(f"There is no such tool. The tools are {', '.join(_BY_NAME)}.")
        result = await in_thread(_BY_NAME[params.name].call)(context.request.scope["principal"], params.arguments or {})
    except Problem as problem:
        return types.CallToolResult(content=[types.TextContent(text=problem.message)], is_error=True)
    return types.CallToolResult(content=[types.TextContent(text=json.dumps(result, ensure_ascii=False))])
