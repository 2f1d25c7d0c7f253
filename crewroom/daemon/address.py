"""The server's address, and how to reach it."""

import ssl
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from crewroom.daemon.errors import DaemonError


def server_url(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        valid = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.query or parts.fragment or parts.username:
        raise DaemonError("The server's address must look like https://crewroom.example.com. Check --url.")
    return parts.geturl().rstrip("/")


def is_loopback(url: str) -> bool:
    """A server on this computer is never reached through a proxy."""
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def reach(url: str) -> dict[str, Any]:
    """An HTTP client's options, so that it uses the same proxy and certificates as the socket."""
    # Reading the computer's certificates takes 20 ms and a megabyte. A context without any trusts no one.
    is_plain = urlsplit(url).scheme == "http" and is_loopback(url)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else ssl.create_default_context()
    return {"trust_env": not is_loopback(url), "verify": context}
