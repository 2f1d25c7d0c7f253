"""What production asks of the environment. No message quotes a value that may hold a password."""

import os
import re
from collections.abc import Callable

from crewroom import sign_on_settings
from crewroom.cli.secret_files import read_secret_files
from crewroom.cli.up import origin
from crewroom.cli.variables import (
    ENCODE_PASSWORD,
    MAKE_KEYS,
    check_database_url,
    check_encryption_keys,
    check_mail_url,
    check_proxies,
    check_redis,
)
from crewroom.daemon.address import is_loopback
from crewroom.observing.logs import FORMATS, LEVELS
from workspace.errors import Problem

SHORTEST_KEY, FEWEST_KINDS = 32, 10  # characters, and different ones among them
NUMBERS = {
    "CREWROOM_TOKEN_REQUESTS_A_SECOND": (1, 1_000_000),
    "CREWROOM_HSTS_SECONDS": (0, 2 * 366 * 86400),
    "CREWROOM_HEARTBEAT_SECONDS": (1, 5),
    "CREWROOM_DRAIN_SECONDS": (1, 3600),
    "CREWROOM_DRAIN_DELAY_SECONDS": (0, 3600),
    "CREWROOM_DATABASE_CONNECTIONS": (4, 1000),
}


def faults_in_environment(role: str) -> dict[str, str]:
    """By variable. It also reads secrets from their files, and spells the public URL as a browser does."""
    faults = read_secret_files(os.environ)
    checks: dict[str, Callable[[str, str], None]] = {
        "DATABASE_URL": _database,
        "REDIS_URL": _redis,
        "CREWROOM_SECRET_KEY": _secret_key,
        "CREWROOM_ENCRYPTION_KEY": _encryption_keys,
        "CREWROOM_PUBLIC_URL": _public_url,
        "CREWROOM_ALLOWED_HOSTS": _allowed_hosts,
        "CREWROOM_DATA_DIR": _shared_files,
        "EMAIL_URL": lambda *_: check_mail_url(),
        "CREWROOM_LOG_LEVEL": _log_level,
        "CREWROOM_LOG_FORMAT": _log_format,
        "CREWROOM_METRICS_TOKEN": _metrics_token,
        **dict.fromkeys(NUMBERS, _number),
    }
    checks["CREWROOM_TRUSTED_PROXIES"] = _needed_proxies if role == "web" else lambda *_: check_proxies()
    for name, check in checks.items():
        if not (value := os.environ.get(name, "").strip()):
            os.environ.pop(name, None)  # as Compose leaves one that has no value
        else:
            os.environ[name] = value
        try:
            if name not in faults:
                check(name, value)
        except Problem as problem:
            faults[name] = problem.message
    if of_sign_on := sign_on_settings.faults_in_sign_on(os.environ):
        for name in sign_on_settings.VARIABLES:  # they stand or fall together, and the other checks go on without
            os.environ.pop(name, None)
    return faults | {name: fault for name, fault in of_sign_on.items() if name not in faults}


def _database(name: str, url: str) -> None:
    needed = f"{name} must name a PostgreSQL database, as postgres://user:password@host:5432/name."
    if not url:
        raise Problem(needed)
    try:
        check_database_url()
    except Problem:
        raise Problem(f"{needed} {ENCODE_PASSWORD}") from None


def _redis(name: str, url: str) -> None:
    if not url.startswith(("redis://", "rediss://")):
        raise Problem(f"{name} must name a Redis server, as redis://host:6379/0 or rediss://… for TLS.")
    check_redis()


def _secret_key(name: str, key: str) -> None:
    if not key:
        raise Problem(f"{name} is not set. {MAKE_KEYS}")
    if len(key) < SHORTEST_KEY or len(set(key)) < FEWEST_KINDS or re.search("insecure|change.?me", key, re.I):
        raise Problem(f"{name} is too easy to guess: it needs {SHORTEST_KEY} random characters. {MAKE_KEYS}")
    if key in os.environ.get("CREWROOM_ENCRYPTION_KEY", ""):
        raise Problem(f"{name} is the same as CREWROOM_ENCRYPTION_KEY. Each needs its own. {MAKE_KEYS}")


def _encryption_keys(name: str, text: str) -> None:
    if not (keys := text.replace(",", " ").split()):
        raise Problem(f"{name} is not set. {MAKE_KEYS}")
    check_encryption_keys()
    if len(set(keys[0])) < FEWEST_KINDS:
        raise Problem(f"{name} is too easy to guess. {MAKE_KEYS}")


def _public_url(name: str, url: str) -> None:
    if not url:
        raise Problem(f"{name} is not set. Give the address that people use, such as https://crew.example.com.")
    os.environ[name] = url = origin(url, named=name)
    if url.startswith("http:") and not is_loopback(url):
        raise Problem(f"{name} is plain HTTP, so passwords and tokens would cross the network unencrypted. Use https.")


def _allowed_hosts(name: str, hosts: str) -> None:
    if "*" in hosts:
        raise Problem(f"{name} has a *, which turns the check of the Host header off. Name each host.")


def _shared_files(name: str, folder: str) -> None:
    if os.environ.get("CREWROOM_S3_URL"):
        return
    if not folder or os.environ.get("CREWROOM_DATA_DIR_IS_SHARED", "").strip().lower() not in ("true", "yes", "1"):
        raise Problem(
            f"Every web server and worker must see the same files. Set CREWROOM_S3_URL to a bucket; or set {name} "
            "to a folder that they all share, and say so with CREWROOM_DATA_DIR_IS_SHARED=true."
        )


def _needed_proxies(name: str, proxies: str) -> None:
    if not proxies and os.environ.get("CREWROOM_PUBLIC_URL", "").startswith("https:"):
        raise Problem(
            f"{name} is not set, so everyone would share the proxy's rate limits. "
            "Give the address of the proxy that serves HTTPS, such as 127.0.0.1."
        )
    check_proxies()


def _log_format(name: str, value: str) -> None:
    if value and value.lower() not in FORMATS:
        raise Problem(f"{name} should be json or text.")


def _metrics_token(name: str, value: str) -> None:
    if 0 < len(value) < 16:
        raise Problem(f"{name} is easy to guess. Give it 16 characters or more, such as from `openssl rand -hex 24`.")


def _log_level(name: str, level: str) -> None:
    if level and level.upper() not in LEVELS:
        raise Problem(f"{name} should be one of {', '.join(LEVELS)}, not {level}")


def _number(name: str, text: str) -> None:
    least, most = NUMBERS[name]
    if text and not (re.fullmatch(r"[0-9]{1,9}", text) and least <= int(text) <= most):
        raise Problem(f"{name} should be a whole number from {least} to {most:,}, not {text}")
