import gc
import logging
import os
import shlex
import signal
import sys
import threading
import webbrowser
from types import FrameType

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server, twisted_loop
from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from crewroom import protocol
from crewroom.actions.belonging import database_in_words
from crewroom.actions.credentials import make_sign_in_link
from crewroom.actions.deployment import has_unreadable_secrets
from crewroom.actions.upkeep import recover_from_restart
from crewroom.cli.embedded.background import start_celery
from crewroom.cli.embedded.bounded import bound_requests
from crewroom.cli.embedded.local_daemon import LocalDaemon
from crewroom.routing import build_application
from crewroom.sqlite.base import reuse_connections
from crewroom.tasks.model_api.executor import executor
from crewroom.tasks.outgoing import senders
from workspace.errors import Problem
from workspace.models import Member, User
from workspace.storage import store

SECONDS_TO_STOP = 2  # daphne can wait for ever on open sockets


def serve(*, host: str, port: int, open_browser: bool, daemon_flags: list[str]) -> None:
    reuse_connections()
    recover_from_restart(only_server=not settings.REDIS_URL)
    get_resolver().url_patterns  # noqa: B018  (so that the first request doesn't wait for imports)
    start_celery()
    gc.freeze()  # what is loaded by now stays, and needn't be looked through at each collection
    daemon = LocalDaemon(settings.DATA_DIR / "daemon", daemon_flags)
    greeting, link = _greeting()
    connection.close()  # SQLite's is kept for the first request

    def on_listening() -> None:
        if not server.listening_addresses:
            return
        bound_requests(server.http_factory)
        print(greeting, flush=True)
        daemon.start()
        if open_browser and link and _has_a_screen():
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    def stop() -> None:
        executor.stop()
        senders.stop()
        daemon.stop()  # first, while it can still report its runs
        twisted_loop.call_soon_threadsafe(server.stop)
        threading.Event().wait(SECONDS_TO_STOP)
        _exit()

    def on_signal(number: int, frame: FrameType | None) -> None:
        threading.Thread(target=stop, daemon=True).start()

    server = Server(
        build_application(),
        endpoints=build_endpoint_description_strings(host=host, port=port),
        signal_handlers=False,
        websocket_timeout=-1,
        websocket_max_message_size=protocol.MAX_FRAME_BYTES,
        websocket_max_frame_size=protocol.MAX_FRAME_BYTES,
        ready_callable=lambda: twisted_loop.call_soon(on_listening),
    )
    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    server.run()
    if not server.listening_addresses:
        raise Problem(f"Can't listen on {host}:{port}.")
    _exit()


def _greeting() -> tuple[str, str]:
    lines = ["", f"  Crewroom is running at {settings.BASE_URL}", f"  Its data folder is {settings.DATA_DIR}"]
    lines += [f"  Its files are in {store().place}"] * store().is_remote
    lines += [f"  Its database is {database_in_words()}", ""]
    if has_unreadable_secrets():
        lines += ["  Its encryption key doesn't open its stored secrets, so whatever has one can't be used."]
        erase = shlex.join([sys.argv[0], "admin", "erase-lost-secrets", "--data-dir", str(settings.DATA_DIR)])
        lines += ["  Put the former key back. If that is lost, run:", f"  {erase}", ""]
    link = ""
    if not User.objects.exists():
        link = make_sign_in_link(None)
        lines += ["  Make the first account with this link, which works once, for an hour:", f"  {link}", ""]
    elif owner := Member.objects.first_owner():
        link = make_sign_in_link(owner.user)
        lines += [f"  Sign in as {owner.user.email} with this link, which works once, for an hour:", f"  {link}", ""]
    return "\n".join([*lines, "  Press Ctrl+C to stop.", ""]), link


def _has_a_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _exit() -> None:
    # Every write is a transaction, so there is nothing to wait for; Celery's threads would hold a normal exit.
    logging.shutdown()
    sys.stdout.flush()
    os._exit(0)
