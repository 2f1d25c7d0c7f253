"""Open pages, each with its live socket. Like a page, one connects again only when its socket has failed."""

import json
import threading
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

PAGES = 4  # so that each web server has some


class Browsers:
    def __init__(self, url, person):
        self.heard = [set() for _ in range(PAGES)]  # topics, by page
        self.open = [False] * PAGES
        self._url, self._cookie = url, f"crewroom_session={person.browser().cookies['crewroom_session']}"
        self._closed = threading.Event()
        self._threads = [threading.Thread(target=self._keep_open, args=[page]) for page in range(PAGES)]
        for thread in self._threads:
            thread.start()

    def close(self):
        self._closed.set()
        for thread in self._threads:
            thread.join()

    def _keep_open(self, page):
        address, headers = f"{self._url.replace('http', 'ws', 1)}/w/acme/live", {"Cookie": self._cookie}
        waits = {"open_timeout": 5, "close_timeout": 0.2, "ping_interval": None}
        while not self._closed.wait(0.3):
            with (
                suppress(OSError, EOFError, WebSocketException),
                connect(address, origin=self._url, additional_headers=headers, proxy=None, **waits) as socket,
            ):
                self.open[page] = True
                while not self._closed.is_set():
                    with suppress(TimeoutError):
                        self.heard[page].update(json.loads(socket.recv(0.3))["topics"])
            self.open[page] = False
