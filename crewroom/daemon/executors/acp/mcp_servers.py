"""The MCP servers of a run, in ACP's terms. The tool is told only of Crewroom, which stands before them all."""

import re
from collections.abc import Sequence
from typing import Any

from crewroom.daemon.errors import RunFailed
from crewroom.daemon.gateway.gateway import Gateway
from crewroom.daemon.gateway.local_mcp import LocalMcpServer
from crewroom.daemon.run import Run
from crewroom.protocol import MCP_PATH, MCP_SERVER_NAME, McpServer


def check_names(servers: Sequence[McpServer]) -> None:
    for server in servers:
        # Tools join a server's name to its tools' names, so a longer name could pass for Crewroom's too.
        if re.sub("[^a-z0-9]", "", server.name.lower()).startswith(MCP_SERVER_NAME):
            raise RunFailed(f"The name {server.name} is kept for Crewroom's own MCP server. Rename the agent's.")


def servers_of(run: Run, gateway: Gateway) -> list[dict[str, Any]]:
    """Also puts the local ones behind the gateway."""
    urls = {MCP_SERVER_NAME: run.computer.server.url + MCP_PATH}
    for server in run.assignment.mcp_servers:
        if server.command:
            gateway.local_servers[server.name] = LocalMcpServer(run, server)
        base = f"http://127.0.0.1:{gateway.port}" if server.command else run.computer.server.url
        urls[server.name] = f"{base}{MCP_PATH}/{server.name}"
    headers = [{"name": "Authorization", "value": f"Bearer {run.assignment.token}"}]
    return [{"type": "http", "name": name, "url": url, "headers": headers} for name, url in urls.items()]
