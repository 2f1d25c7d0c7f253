"""Generated input must not send the server anywhere: it can connect only to what the tests started."""

import os
import socket
from urllib.parse import urlsplit


def fence_in(monkeypatch, *urls):
    """Returns a list that gets each address which was refused. No other name is even looked up."""
    services = filter(None, map(os.environ.get, ("DATABASE_URL", "REDIS_URL")))
    allowed, refused = {(urlsplit(url).hostname, urlsplit(url).port) for url in (*urls, *services)}, []

    def guard(owner, name, address_in):
        real = getattr(owner, name)

        def guarded(*arguments, **options):
            host, port = address_in(*arguments, **options)
            if (host.decode() if isinstance(host, bytes) else host, int(port or 0)) not in allowed:
                refused.append((host, port))
                raise ConnectionRefusedError("Outside the test's fence.")
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    guard(socket, "getaddrinfo", lambda host, port, *_, **__: (host, port))
    for name in ("connect", "connect_ex"):
        guard(socket.socket, name, lambda _, address: address[:2] if isinstance(address, tuple) else (address, 0))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return refused
