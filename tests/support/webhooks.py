"""A receiver of webhooks on loopback, which checks each with the scheme's own library."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.test import override_settings
from standardwebhooks import Webhook

from crewroom.actions.outgoing import send_due
from crewroom.actions.webhooks import changes
from crewroom.actions.webhooks.sending import DELIVERIES
from workspace.webhook_forms import NewWebhook


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def payload(self):
        return json.loads(self.body)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    """Gives its `answers` in turn, and then `usual`. Each is a status, with any headers, or a function."""

    def __init__(self):
        self.received, self.answers, self.usual, self.closing = [], [], 200, threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.receiver, self.server.handle_error = self, lambda *_: None  # Crewroom hangs up on some
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http://{self.host}/hook"
        threading.Thread(target=self.server.serve_forever, args=(0.005,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def hang(self, handler):
        self.closing.wait()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server.receiver, self.rfile.read(int(self.headers["Content-Length"]))
        answer = receiver.answers.pop(0) if receiver.answers else receiver.usual
        receiver.received.append(Received(self.path, dict(self.headers), body))
        if callable(answer) and not (answer := answer(self)):
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(f"<b>said {status}</b>".encode())

    def log_message(self, *_):
        pass


class Hook:
    """A webhook, with its receiver."""

    def __init__(self, admin, receiver, **settings):
        self.receiver = receiver
        self.webhook, self.secret = changes.add_webhook(by=admin, new=NewWebhook(url=receiver.url, **settings))

    def news(self):
        """Sends what is due, and returns the payloads that this brought."""
        before = len(self.receiver.received)
        send_due(DELIVERIES)
        return [request.verified(self.secret) for request in self.receiver.received[before:]]

    def types(self):
        return [payload["type"] for payload in self.news()]

    def log(self):
        return list(self.webhook.deliveries.order_by("pk"))

    def statuses(self):
        return [delivery.status for delivery in self.log()]


def webhook_ids(admin, text, service):
    """The service is on loopback, and listed only for a moment, so the guard refuses whatever is sent to it."""
    with override_settings(PRIVATE_HOSTS=[service.host]):
        webhook, _ = changes.add_webhook(by=admin, new=NewWebhook(name=text, url=service.url))
    delivery = changes.send_test(by=admin, webhook=webhook)
    delivery.log.create(at=delivery.created_at, milliseconds=1, http_status=500, reply=text, error=text)
    return {"webhooks": webhook.pk, "deliveries": delivery.uid}
