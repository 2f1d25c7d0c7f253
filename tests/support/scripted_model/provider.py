"""The scripted model as a provider for Crewroom's own model-API runtime."""

import copy
import json
import select
import time
from contextlib import suppress
from urllib.parse import urlsplit

from tests.support.scripted_model import Handler, Request, ScriptedModel
from tests.support.scripted_model.steps import Depending, Forever, Once, Refuse, Reply, Say
from tests.support.scripted_model.streams import BY_PATH

KEY = "sk-scripted-4f9a1c77e2"
MODELS = ["claude-sonnet-4-6", "claude-haiku-4-5", "gpt-5.2", "gpt-4.1", "text-embedding-3-small", "local-model"]
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}


class ScriptedProvider(ScriptedModel):
    """Every request takes the next step, but for a connection test's. It takes KEY, or no key."""

    def __init__(self):
        super().__init__()
        self.server.RequestHandlerClass = ProviderHandler
        self.server.socket.listen(256)
        self.host = urlsplit(self.url).netloc
        self.env = {"CREWROOM_PRIVATE_HOSTS": self.host}
        self.hung_up = []  # requests whose client left while their reply waited

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def next_step(self, request):
        with self.lock:
            if "Say OK." in request.text:
                return Say("OK.") if request.body["model"] in MODELS else Refuse(404, "The model does not exist")
            self.requests.append(request)
            step = self.steps[0] if self.steps else Refuse(400, "The script has ended.")
            if not isinstance(step, Refuse | Forever):
                self.steps.popleft()
        step = step.step if isinstance(step, Forever | Once) else step
        return step.choose(request) if isinstance(step, Depending) else step


class ProviderHandler(Handler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        route = self.server.model.routes.get(f"GET {urlsplit(self.path).path}")
        if route or urlsplit(self.path).path != "/v1/models":
            return super().do_GET()
        return self.refuses_the_key() or self.reply(200, {"data": [{"id": model} for model in MODELS]})

    def do_POST(self):
        model, path, arrived = self.server.model, urlsplit(self.path).path, time.perf_counter()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(path, {name.lower(): value for name, value in self.headers.items()}, body)
        request.arrived = arrived
        if path in model.routes:
            return self.reply(*model.routes[path](request))
        if self.refuses_the_key():
            return None
        step = model.next_step(request) if path in BY_PATH else Refuse(404, "No such endpoint.")
        if isinstance(step, Refuse):
            return self.refuse(step)
        return self.answer(request, copy.copy(step) if isinstance(step, Reply) else Reply(step))

    def refuses_the_key(self):
        if (given := self.headers.get("Authorization")) not in (None, f"Bearer {KEY}"):
            self.refuse(Refuse(401, f"Incorrect API key provided: {given.removeprefix('Bearer ')}"))
            return True
        return False

    def refuse(self, step):
        kind = _ERROR_TYPES.get(step.status, "api_error" if step.status >= 500 else "invalid_request_error")
        self.reply(step.status, {"type": "error", "error": {"type": kind, "message": step.message}}, step.headers)

    def answer(self, request, reply):
        request.max_tokens = next(value for name, value in request.body.items() if name.startswith("max_"))
        if reply.tokens_out > request.max_tokens:
            reply.tokens_out, reply.end = request.max_tokens, "length"
        events, last = BY_PATH[request.path](reply, request.body["model"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.write(events)
        if reply.until is not None and not self.waits(reply.until):
            self.close_connection = True
            self.server.model.hung_up.append(request)
            return
        self.write([] if reply.end == "cut" else last, end=b"0\r\n\r\n")
        request.ended = time.perf_counter()
        self.server.model.answered.append(request)

    def write(self, events, end=b""):
        frames = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        text = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(frames, events, strict=True))
        self.wfile.write((b"%x\r\n%s\r\n" % (len(text), text.encode()) if text else b"") + end)

    def waits(self, until):
        """False if the client left first."""
        deadline = None if hasattr(until, "is_set") else time.monotonic() + until
        while not (time.monotonic() > deadline if deadline else until.is_set()):
            if select.select([self.connection], [], [], 0.02)[0] or self.server.model.closed.is_set():
                return False
        return True
