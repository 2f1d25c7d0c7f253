"""What the three roles share: signals, telling the supervisor, and saying that they are there."""

import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NoReturn

from django.conf import settings
from django.db import DatabaseError, connection
from redis import Redis, RedisError

from crewroom import health, redis_outage
from crewroom.actions.presence import NOTE_SECONDS, note_presence
from crewroom.observing import tallies
from crewroom.observing.logs import log_what_python_would_print

OVERTIME_SECONDS = 7
PING_SECONDS = 2

log = logging.getLogger(__name__)


def on_stop(drain: Callable[[], None]) -> None:
    """The first SIGTERM or SIGINT drains and exits. A second exits at once."""

    def give_up() -> None:
        log.warning("Stopping before the drain has ended. What is left is as after a crash.")
        leave(1)

    def drain_and_leave() -> None:
        # A drain that needs the database could wait for it for longer than a supervisor would.
        threading.Timer(settings.DRAIN_DELAY_SECONDS + settings.DRAIN_SECONDS + OVERTIME_SECONDS, give_up).start()
        try:
            drain()
        except Exception:
            log.exception("Draining failed")
        leave()

    def on_signal(*_: object) -> None:
        if health.draining.is_set():
            os._exit(1)
        health.draining.set()
        _notify("STOPPING=1")
        threading.Thread(target=drain_and_leave, name="drain", daemon=True).start()

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)


def say_ready(text: str) -> None:
    log_what_python_would_print()
    log.info(text)
    _notify("READY=1")
    threading.Thread(target=_watch_redis, name="redis", daemon=True).start()


def leave(status: int = 0) -> NoReturn:
    # Every write is a transaction, so there is nothing to wait for; pools' threads would hold a normal exit.
    if settings.METRICS_TOKEN:
        saving = threading.Thread(target=tallies.save_if_possible, daemon=True)
        saving.start()
        saving.join(2)  # the database may be away
    logging.shutdown()
    sys.stdout.flush()
    os._exit(status)


def stay_present(role: str) -> None:
    def note() -> None:
        try:
            note_presence(role)
        except DatabaseError as error:
            log.warning("Can't reach the database: %s", error)
        finally:
            connection.close()

    def again_and_again() -> None:
        while not health.draining.wait(NOTE_SECONDS):
            note()

    note()
    threading.Thread(target=again_and_again, name="presence", daemon=True).start()


def wait_until(is_so: Callable[[], bool], deadline: float) -> bool:
    while not is_so():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def answer_probes(host: str, port: int | None, **parts: Callable[[], bool]) -> None:
    """For a role that serves no pages. Each part says whether it is at work."""

    class Probes(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            status: int
            body: object
            match self.path.partition("?")[0]:
                case "/healthz":
                    status, body = health.liveness()
                case "/readyz":
                    status, body = health.readiness(**{name: works() for name, works in parts.items()})
                case _:
                    status, body = 404, {"status": "only /healthz and /readyz are here"}
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    if port:
        threading.Thread(target=Server((host, port), Probes).serve_forever, name="probes", daemon=True).start()


def _watch_redis() -> None:
    """Or an idle process, or one whose Redis has frozen, would say nothing."""
    redis = Redis.from_url(settings.REDIS_URL, **settings.REDIS_TIMEOUTS)
    while not health.draining.wait(PING_SECONDS):
        try:
            redis.ping()
            redis_outage.note_success("ping")
        except RedisError as error:
            redis_outage.note_failure("ping", error)


def _notify(state: str) -> None:
    """systemd's protocol for `Type=notify`."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
            supervisor.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)
