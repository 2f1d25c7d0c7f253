"""A webhook's signature, by the Standard Webhooks scheme or by GitHub's. Pure."""

import hashlib
import hmac
import secrets
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from datetime import datetime

from workspace.errors import Unauthenticated
from workspace.webhook_forms import SECRET_PREFIX

TOLERANCE_SECONDS = 300
_MISMATCH = "The signature doesn't match. Sign the body exactly as it is sent, with this automation's secret."


def new_secret() -> str:
    return SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signed_headers(with_secrets: Iterable[str], id: str, body: bytes, *, now: datetime) -> dict[str, str]:
    sent_at = str(int(now.timestamp()))
    signatures = b" ".join(_signature(secret, id.encode(), sent_at.encode(), body) for secret in with_secrets)
    return {"webhook-id": id, "webhook-timestamp": sent_at, "webhook-signature": signatures.decode()}


def verified_delivery(secret: str, headers: Mapping[str, str], body: bytes, *, now: datetime) -> str:
    """A digest that is the same each time this delivery is sent, made only of what is signed."""
    if "webhook-signature" in headers:
        return hashlib.sha256(b"id " + _standard_id(secret, headers, body, now)).hexdigest()
    if "x-hub-signature-256" in headers:
        expected = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
        if not hmac.compare_digest(expected.encode(), _bytes(headers["x-hub-signature-256"])):
            raise Unauthenticated(_MISMATCH)
        return hashlib.sha256(b"body " + body).hexdigest()  # GitHub signs neither its delivery's id nor a time
    raise Unauthenticated("Sign it: send webhook-id, webhook-timestamp and webhook-signature, or X-Hub-Signature-256.")


def _standard_id(secret: str, headers: Mapping[str, str], body: bytes, now: datetime) -> bytes:
    id, sent_at = _bytes(headers.get("webhook-id", "")), _bytes(headers.get("webhook-timestamp", ""))
    if not (id and sent_at.isdigit() and len(sent_at) < 12):
        raise Unauthenticated("Send webhook-id, and webhook-timestamp in whole seconds since 1970.")
    expected = _signature(secret, id, sent_at, body)
    if not any(hmac.compare_digest(expected, given) for given in _bytes(headers["webhook-signature"]).split()):
        raise Unauthenticated(_MISMATCH)
    if abs(now.timestamp() - int(sent_at)) > TOLERANCE_SECONDS:
        raise Unauthenticated("webhook-timestamp is over five minutes from now. Check your clock, and sign it again.")
    return id


def _signature(secret: str, id: bytes, sent_at: bytes, body: bytes) -> bytes:
    key = b64decode(secret.removeprefix(SECRET_PREFIX))
    return b"v1," + b64encode(hmac.digest(key, b".".join([id, sent_at, body]), "sha256"))


def _bytes(header: str) -> bytes:
    return header.encode("latin-1", "replace")  # as it was sent
