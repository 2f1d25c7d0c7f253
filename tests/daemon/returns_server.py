"""A local MCP server whose answer is longer than the daemon keeps, with the order in its middle.

It dies of the order FATAL.
"""

import json
import sys

for line in sys.stdin:
    request, result = json.loads(line), {}
    if request["method"] == "tools/list":
        result = {"tools": [{"name": name} for name in ("find_return", "refund", "void")]}
    elif request["method"] == "tools/call" and request["params"]["name"] == "find_return":
        found = {"before": "x" * 60_000, "order": "A-17", "after": "x" * 60_000}
        result = {"content": [{"type": "text", "text": json.dumps(found)}]}
    elif request["method"] == "tools/call" and request["params"]["arguments"] == {"order": "FATAL"}:
        sys.exit("Out of memory.")
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
