"""A model on loopback that follows a script, for the real coding tools to talk to."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.scripted_model.apis import BY_PATH_ENDING
from tests.support.scripted_model.steps import Forever, Hang, Refuse, Say


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body)

    @property
    def is_a_side_request(self):
        """Codex lists its newer models' tools among the input, and asks for a title in a fixed format."""
        offers_tools = self.body.get("tools") or '"additional_tools"' in self.text
        return not offers_tools or "format" in self.body.get("text", {})


class ScriptedModel:
    """Each request that offers tools takes the next step. Side requests, such as for a title, take none.

    It is also the tools' HTTPS proxy, and forwards nothing. Given `tls`, it answers such requests itself.
    """

    def __init__(self):
        self.steps = deque()
        self.requests = []  # those that took a step
        self.answered = []  # all that got a reply with usage
        self.routes = {}  # "/path" or "GET /path" → function(Request) → (status, JSON), for other endpoints
        self.tls = None
        self.closed = threading.Event()
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *steps):
        with self.lock:
            self.steps, self.requests, self.answered = deque(steps), [], []

    def next_step(self, request):
        with self.lock:
            if self.steps and isinstance(self.steps[0], Refuse):
                return self.steps[0]
            if request.is_a_side_request:
                return Say("Untitled")
            self.requests.append(request)
            if self.steps and isinstance(self.steps[0], Forever):
                return self.steps[0].step
            step = self.steps.popleft() if self.steps else Refuse(400, "The script has ended.")
        return step() if callable(step) else step

    def close(self):
        self.closed.set()
        self.server.shutdown()
        self.server.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        model, path = self.server.model, urlsplit(self.path).path
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = "json" in self.headers.get("Content-Type", "")
        if self.headers.get("Content-Encoding") == "zstd":  # Codex on a subscription; no test reads these
            content = b'{"tools": "unknown"}'
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(path, headers, json.loads(content) if is_json else {"form": content.decode()})
        if path in model.routes:
            return self.reply(*model.routes[path](request))
        api = next((api for ending, api in BY_PATH_ENDING.items() if path.endswith(ending)), None)
        step = model.next_step(request) if api else Refuse(404, "No such endpoint.")
        if isinstance(step, Hang):
            return model.closed.wait()
        if isinstance(step, Refuse):
            kind = {401: "authentication_error", 429: "rate_limit_error"}.get(step.status, "invalid_request_error")
            error = {"type": kind, "code": step.status, "message": step.message}
            return self.reply(step.status, {"type": "error", "error": error}, step.headers)
        model.answered.append(request)
        events = list(api.events(api.call(step, request), request.body))
        if path.endswith(":generateContent"):
            return self.reply(200, events[0])
        return self.stream(events)

    def do_GET(self):
        route = self.server.model.routes.get(f"GET {urlsplit(self.path).path}")
        if self.headers.get("Upgrade"):
            return self.reply(426, {})  # Codex then goes straight to plain HTTP
        return self.reply(*route(None) if route else (404, {}))

    def do_CONNECT(self):
        if not self.server.model.tls:
            return self.reply(403, {})
        self.close_connection = True
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with suppress(OSError), self.server.model.tls.wrap_socket(self.connection, server_side=True) as inside:
            Handler(inside, self.client_address, self.server)
        return None

    def reply(self, status, body, headers=None):
        self.send(status, "application/json", json.dumps(body), headers)

    def stream(self, events):
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        frames = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
        self.send(200, "text/event-stream", "".join(frames))

    def send(self, status, content_type, text, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
