"""Checks of the variables that give a server its addresses and keys, made before Django reads them."""

import os
import re
from contextlib import suppress
from ipaddress import ip_network
from urllib.parse import urlsplit

from workspace.errors import Problem

ENCODE_PASSWORD = "In a password, percent-encode signs: %2F for /, %23 for #, %3F for ?, %40 for @ and %25 for %."
MAKE_KEYS = "`crewroom admin new-keys` prints one."


def check_database_url() -> None:
    import environ

    if not (url := os.environ.get("DATABASE_URL")):
        return
    with suppress(ValueError):  # its message may quote the password
        parts = urlsplit(url)
        is_cut = parts.fragment or "@" in parts.path  # by a sign in the password, whose start is then taken for a host
        if url.startswith(("postgres://", "postgresql://")) and not is_cut and environ.Env.db_url_config(url):
            return
    raise Problem(
        f"DATABASE_URL should look like postgres://user:password@host:5432/name. {ENCODE_PASSWORD} "
        "Unset it to use SQLite."
    )


def check_redis() -> None:
    if not (url := os.environ.get("REDIS_URL")):
        return
    from redis import Redis, RedisError

    try:
        with Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as redis:
            redis.ping()
    except ValueError:  # its message may quote the password
        raise Problem("REDIS_URL should look like redis://host:6379/0.") from None
    except RedisError as error:
        raise Problem(f"Can't reach Redis at REDIS_URL: {error}") from None


def check_mail_url() -> None:
    if not (url := os.environ.get("EMAIL_URL")):
        return
    with suppress(ValueError):  # its message may quote the password
        parts = urlsplit(url)
        if parts.scheme in ("smtp", "smtp+tls", "smtp+ssl") and parts.hostname and parts.port != 0:
            return
    raise Problem("EMAIL_URL should look like smtp+tls://user:password@host:587. Unset it to send no e-mail.")


def check_proxies() -> None:
    name = "CREWROOM_TRUSTED_PROXIES"
    for proxy in os.environ.get(name, "").replace(",", " ").split():
        try:
            network = ip_network(proxy, strict=False)
        except ValueError:
            raise Problem(f"{name} takes addresses and networks, such as 10.0.0.5,10.1.0.0/24, not {proxy}") from None
        if network.prefixlen == 0:
            raise Problem(f"{name} has {proxy}, which lets anyone claim any address. Name only your proxies.")


def check_encryption_keys() -> None:
    name = "CREWROOM_ENCRYPTION_KEY"
    if not (text := os.environ.get(name)):
        return
    keys = text.replace(",", " ").split()
    if not (keys and all(re.fullmatch(r"[\w+/-]{43}=", key, re.ASCII) for key in keys)):
        raise Problem(f"{name} is not a Fernet key, which is 32 bytes in base64. {MAKE_KEYS}")
