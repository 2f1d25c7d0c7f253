"""What a tool's process inherits from the daemon: enough to find programs and the network, and no key."""

import os
from collections.abc import Iterable
from urllib.parse import urlsplit

BASICS = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE")
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")


def inherited(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def minimal_environment() -> dict[str, str]:
    environment = {"PATH": os.defpath} | inherited((*BASICS, *CERTIFICATES, *PROXIES))
    if inherited(PROXIES):
        direct = [*inherited(("NO_PROXY", "no_proxy")).values(), "localhost", "127.0.0.1"]
        environment["NO_PROXY"] = environment["no_proxy"] = "*" if "*" in direct else ",".join(filter(None, direct))
    return environment


def passwords_in(values: Iterable[str]) -> list[str]:
    """Those of the values that are URLs with a password give it up."""
    passwords = []
    for value in values:
        try:
            passwords.append(urlsplit(value).password or "")
        except ValueError:
            continue
    return passwords
