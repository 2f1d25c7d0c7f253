"""The official MCP client, with a person's token."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


@asynccontextmanager
async def session(person, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {person.token}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{person.installation.url}/mcp", http_client=http), **options) as client,
    ):
        yield client
