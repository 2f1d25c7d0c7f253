"""Addresses, and the list of those that the computer's owner lets sandboxes reach."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self
from urllib.parse import urlsplit

from crewroom.protocol import ADDRESS

LOCALHOST = "localhost"
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Origin:
    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> Self:
        """Raises ValueError."""
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname:
            raise ValueError(url)
        return cls(parts.scheme, parts.hostname.rstrip("."), parts.port or _PORTS[parts.scheme])

    @classmethod
    def each(cls, urls: Iterable[str]) -> dict[str, Self]:
        """By address. What isn't a URL is left out."""
        found = {}
        for url in urls:
            try:
                origin = cls.of(url)
            except ValueError:
                continue
            found[origin.address] = origin
        return found

    @property
    def address(self) -> str:
        return f"{LOCALHOST if self.host in ('127.0.0.1', '::1') else self._named}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self._named}:{self.port}"

    @property
    def _named(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host


def fits(address: str, rule: str) -> bool:
    """A rule is `host`, for the web's two ports, or `host:port`. It may begin with `*.`."""
    rule = rule.lower().replace("127.0.0.1:", f"{LOCALHOST}:")
    matches = str.__eq__ if rule.startswith("[") else fnmatchcase  # an IPv6 address is no pattern
    return any(matches(address, f"{rule}{port}") for port in ("", ":443", ":80"))


def local_port(address: str) -> int | None:
    host, _, port = address.rpartition(":")
    return int(port) if host in (LOCALHOST, "127.0.0.1") and port.isdecimal() and 0 < int(port) < 2**16 else None


class AllowedHosts:
    def __init__(self, local: list[str], *, takes_more: bool) -> None:
        self._local, self._takes_more = local, takes_more
        self.rules = local
        self.watchers: set[Callable[[], None]] = set()

    def hear_from_server(self, addresses: list[str]) -> None:
        """Exact addresses, which the owner has allowed from runs' cards."""
        rules = self._local + [address for address in addresses if self._takes_more and re.fullmatch(ADDRESS, address)]
        if rules != self.rules:
            self.rules = rules
            for watcher in self.watchers:
                watcher()

    def allows(self, address: str) -> bool:
        return any(fits(address, rule) for rule in self.rules)
