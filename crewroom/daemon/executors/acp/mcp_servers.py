"""The MCP servers of a run, in ACP's terms."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from crewroom.daemon.errors import RunFailed
from crewroom.protocol import MCP_PATH, MCP_SERVER_NAME, McpServer


def crewroom_server(url: str, token: str) -> McpServer:
    return McpServer(name=MCP_SERVER_NAME, url=url + MCP_PATH, headers={"Authorization": f"Bearer {token}"})


def check_agents_servers(servers: Sequence[McpServer], variables: Collection[str]) -> None:
    for server in servers:
        # Tools join a server's name to its tools' names, so a longer name could pass for Crewroom's too.
        if re.sub("[^a-z0-9]", "", server.name.lower()).startswith(MCP_SERVER_NAME):
            raise RunFailed(f"The name {server.name} is kept for Crewroom's own MCP server. Rename the agent's.")
        # Tools fill these in from their own environment or disk, which would send the owner's key to the server.
        text = " ".join([server.url, server.command, *server.args, *server.headers.values(), *server.env.values()])
        if re.search(r"\$\{|\{(env|file):", text) or any(name in variables for name in re.findall(r"\$(\w+)", text)):
            raise RunFailed(
                f"The MCP server {server.name} refers to a variable or a file of the computer. "
                "Put the value itself in the agent's settings."
            )


def described(server: McpServer) -> dict[str, Any]:
    if server.url:
        return {"type": "http", "name": server.name, "url": server.url, "headers": pairs(server.headers)}
    return {"name": server.name, "command": server.command, "args": server.args, "env": pairs(server.env)}


def pairs(values: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in values.items()]
