"""An MCP server on the scripted model's own port. Its one tool acts, and it can fail in each way that a server can."""

_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "bank", "version": "1"},
}


class Bank:
    def __init__(self, model, manner="pays"):
        self.calls, self._model, self._manner, self._has_listed = [], model, manner, False
        model.routes["/mcp"] = self._answer

    def _answer(self, request):
        method = request.body["method"]
        if self._has_listed and self._manner == "closes after listing":
            return 503, {}
        if "id" not in request.body:
            return 202, {}
        reply = {"jsonrpc": "2.0", "id": request.body["id"]}
        if method == "tools/call":
            self.calls.append(request)
            return self._pay(reply)
        self._has_listed |= method == "tools/list"
        listed = {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]}
        result = {"initialize": _GREETING, "tools/list": listed}.get(method)
        return 200, reply | ({"result": result} if result else {"error": {"code": -32601, "message": "No such method"}})

    def _pay(self, reply):
        if self._manner == "is silent":
            self._model.closed.wait()
        if self._manner in ("is silent", "hangs up"):
            raise ConnectionError
        if self._manner == "has a bad gateway":
            return 502, {}
        if self._manner == "refuses the arguments":
            return 200, reply | {"error": {"code": -32602, "message": "No such account"}}
        has_failed = self._manner == "says that it failed"
        said = [{"type": "text", "text": "No funds" if has_failed else "PAID"}]
        return 200, reply | {"result": {"content": said, "isError": has_failed}}
