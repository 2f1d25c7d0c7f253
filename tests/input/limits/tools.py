"""The limits on what a run's tools bring back."""

import json

from tests.input.builders import spread
from tests.input.limits.limit import Clip, Limit


def remote_shop(c, length):
    """An MCP server on the scripted model's port, whose one tool answers with so many characters."""

    def answer(request):
        result = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "shop", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "find", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "~" * length}]},
        }.get(request.body["method"])
        said = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
        return (200, {"jsonrpc": "2.0", "id": request.body["id"], **said}) if "id" in request.body else (202, {})

    c.model.routes["/shop"] = answer
    servers = [{"name": "shop", "url": f"{c.model.url}/shop"}]
    return {"mcp_servers": servers, "tool_contracts": {"shop.find": {"effect": "read"}}}


def relayed(c, length):
    return c.at_work(1, lambda work, _: c.use(work, "find", "/mcp/shop"), **remote_shop(c, length))


def attested(c, orders, **contract):
    """Each order is a part of one result. Returns the values, as JSON."""

    def call(work, _):
        whole = {"texts": [json.dumps({"order": order}) for order in orders]}
        ended = {"id": c.call_tool(work, 0).json["id"], "failed": False, "result": "", "whole": whole}
        assert c.raw("/v1/daemons/call-results", json.dumps(ended).encode(), token=c.daemon).status < 300
        return c.person.all(f"/v1/runs/{work.lease.run}/tool-uses")[0]["attested"]["order"]

    return c.at_work(1, call, tool_contracts={"shop.buy": {"effect": "read", "attests": ["order"], **contract}})


def characters_attested(c, length):
    orders = [str(place).ljust(size - 2, "x") for place, size in enumerate(spread(length, 1000))]
    return sum(map(len, attested(c, orders)))


def browsing(c, size, read):
    c.model.routes["GET /page"] = lambda _: (200, "x" * (size - 2))  # with its quotes

    def browse(work, _):
        return read(lambda page: c.use(work, "web_browse", url=f"{c.model.url}/page", page=page))

    return c.at_work(1, browse, tools=["web.browse"])


def characters_in(part):
    return sum(len(part(page + 1).json["content"]) for page in range(part(1).json["pages"]))


LIMITS = [
    Clip("What one call attests", "200,000", characters_attested, left=199_801),  # a value is whole or absent
    Clip("What one call attests", "100", lambda c, n: len(attested(c, range(n), attests_when="result.order >= 0"))),
    Limit("An MCP call's", "16 MiB", relayed, slack=100),
    Limit("A catalogue tool's", "16 MiB", lambda c, n: browsing(c, n, lambda part: part(1))),
    Clip("A catalogue tool's", "1 million", lambda c, n: browsing(c, n, characters_in)),
]
