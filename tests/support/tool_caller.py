"""`tool_caller.py NAME JSON`: calls one of a run's tools over MCP, as a command tool can."""

import json
import os
import sys
from urllib.request import Request, urlopen

if __name__ == "__main__":
    params = {"name": sys.argv[1], "arguments": json.loads(sys.argv[2])}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
    headers = {
        "Authorization": f"Bearer {os.environ['CREWROOM_TOKEN']}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
    }
    urlopen(Request(f"{os.environ['CREWROOM_URL']}/mcp", body, headers)).read()
