"""Who is really asking, and how. Only the proxies that the operator names are believed."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Any

type Networks = Sequence[IPv4Network | IPv6Network]


def as_forwarded(scope: dict[str, Any], proxies: Networks) -> dict[str, Any]:
    """Each proxy adds its caller to the end, so all that comes before the last stranger is that stranger's word."""
    if not scope.get("client") or not _is_among(client := _address(scope["client"][0]), proxies):
        return scope
    for hop in reversed(_listed(scope, b"x-forwarded-for")):
        if not _is_among(client, proxies) or (earlier := _address(hop)) is None:
            break
        client = earlier
    is_secure = _listed(scope, b"x-forwarded-proto")[-1].lower() == "https"
    scheme = ("ws" if scope["type"] == "websocket" else "http") + ("s" if is_secure else "")
    return {**scope, "client": [str(client), 0], "scheme": scheme}


def _listed(scope: dict[str, Any], name: bytes) -> list[str]:
    values = b",".join(value for key, value in scope["headers"] if key == name)
    return [value.strip() for value in values.decode("latin-1").split(",")]


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port."""
    if text.startswith("[") or text.count(":") == 1:
        text = text.partition("]")[0][1:] if text.startswith("[") else text.partition(":")[0]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_among(address: IPv4Address | IPv6Address | None, networks: Networks) -> bool:
    return address is not None and any(address in network for network in networks)
