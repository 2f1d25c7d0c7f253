"""An ACP tool that does what its prompt's last line says: a JSON list of steps."""

import json
import sys
import time
from pathlib import Path

MODE = sys.argv[1] if sys.argv[1:] else "default"
HISTORY = Path("history")
settings = {"model": "small", "effort": "low"}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(**fields):
    send(method="session/update", params={"sessionId": "s1", "update": fields})


def say(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def session():
    def option(name, category, values):
        options = [{"value": value, "name": value.title()} for value in values]
        return {"id": name, "category": category, "type": "select", "currentValue": settings[name], "options": options}

    return {
        "sessionId": "s1",
        "modes": {"currentModeId": MODE, "availableModes": [{"id": MODE}]},
        "configOptions": [
            option("model", "model", ["small", "big"]),
            option("effort", "thought_level", ["low", "high"]),
        ],
    }


def ask(call, withdraw=False):
    kinds = ["allow_always", "reject_once", "allow_once"]
    options = [{"optionId": f"chose {kind}", "kind": kind, "name": kind} for kind in kinds]
    params = {"sessionId": "s1", "toolCall": {"toolCallId": "asked", **call}, "options": options}
    send(id="ask", method="session/request_permission", params=params)
    if withdraw:
        while not Path("withdraw").exists():
            time.sleep(0.02)
        send(method="$/cancel_request", params={"requestId": "ask"})
    reply = json.loads(input())
    say(reply.get("result", {}).get("outcome", {}).get("optionId", "no choice"))


def call_until_refused(url):
    from urllib.request import Request, urlopen

    body = json.dumps({"model": "claude-sonnet-4-5", "max_tokens": 4000}).encode()
    while True:
        urlopen(Request(url, body, {"Content-Type": "application/json"})).close()


def ask_server(name, method, params):
    from urllib.request import Request, urlopen

    [server] = [server for server in settings["servers"] if server["name"] == name]
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    with urlopen(Request(server["url"], body, {h["name"]: h["value"] for h in server["headers"]})) as reply:
        answered = json.load(reply)
        say(json.dumps(answered.get("error") or answered["result"])[:300] + "\n")


def turn(prompt):
    HISTORY.write_text("earlier answer")
    for step in json.loads(prompt.splitlines()[-1]):
        match step:
            case str():
                say(step)
            case {"ask": call}:
                ask(call, step.get("withdraw", False))
            case {"tell": "settings"}:
                say(json.dumps(settings))
            case {"exit": message}:
                sys.exit(message)
            case {"call_model": url}:
                call_until_refused(url)
            case {"mcp": [name, method, params]}:
                ask_server(name, method, params)
            case {"hang": _}:
                time.sleep(600)
            case {"result": _} | {"error": _}:
                return step
            case _:
                update(**step)
    return {"result": {"stopReason": "end_turn"}}


def answer(method, params):
    match method:
        case "initialize":
            return {"result": {"agentCapabilities": {"loadSession": True, "mcpCapabilities": {"http": True}}}}
        case "session/new":
            settings["servers"] = params["mcpServers"]
        case "session/load" if not HISTORY.exists():
            return {"error": {"code": -32002, "message": "Resource not found"}}
        case "session/load" if HISTORY.read_text() == "crash":
            sys.exit("damaged")
        case "session/load" if HISTORY.read_text():
            say(HISTORY.read_text())
        case "session/set_config_option" if params["value"] == "missing":
            return {"error": {"code": -32602, "message": "Invalid params"}}
        case "session/set_config_option":
            settings[params["configId"]] = params["value"]
        case "session/prompt":
            return turn(params["prompt"][0]["text"])
    return {"result": session()}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        send(id=request["id"], **answer(request["method"], request["params"]))
