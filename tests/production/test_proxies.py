from ipaddress import ip_network

import pytest

from crewroom.proxies import as_forwarded

PROXIES = [ip_network("10.0.0.0/24")]


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("10.0.0.1", ["192.0.2.1"], ("192.0.2.1", "https")),
        ("192.0.2.9", ["192.0.2.1"], ("192.0.2.9", "http")),
        ("10.0.0.1", ["198.51.100.1, 192.0.2.1"], ("192.0.2.1", "https")),
        ("10.0.0.1", ["10.0.0.3, 192.0.2.1", "10.0.0.2"], ("192.0.2.1", "https")),
        ("::ffff:10.0.0.1", ["[2001:db8::1]:443"], ("2001:db8::1", "https")),
        ("10.0.0.1", ["192.0.2.1:5000"], ("192.0.2.1", "https")),
        ("10.0.0.1", ["192.0.2.1, unknown"], ("10.0.0.1", "https")),
        ("10.0.0.1", [], ("10.0.0.1", "https")),
    ],
)
def test_only_what_a_named_proxy_saw_is_believed(peer, forwarded, expected):
    headers = [(b"x-forwarded-proto", b"https"), *((b"x-forwarded-for", line.encode()) for line in forwarded)]
    scope = as_forwarded({"type": "http", "scheme": "http", "client": [peer, 1], "headers": headers}, PROXIES)

    assert (scope["client"][0], scope["scheme"]) == expected
