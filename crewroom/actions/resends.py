"""A request that is sent again with the same Idempotency-Key gets the first reply, and does nothing."""

import hashlib
from collections.abc import Callable

from pydantic import BaseModel, JsonValue

from crewroom.actions.writing import writing
from runs.principal import RunPrincipal
from workspace.encryption import decrypt, encrypt
from workspace.errors import Conflict
from workspace.models import StoredReply
from workspace.principal import Principal
from workspace.tokens import digest


class Reply(BaseModel):
    status: int
    body: JsonValue = None
    headers: dict[str, str] = {}


def once(by: Principal, *, key: str, path: str, content: bytes, handle: Callable[[], Reply]) -> Reply:
    """The reply is stored in the act's own transaction, so neither exists without the other. Failures aren't kept."""
    with writing(by.workspace_id):
        if first := first_reply(by, key=key, path=path, content=content):
            return first
        reply = handle()
        StoredReply.objects.create(
            workspace_id=by.workspace_id,
            key=_own(by, key),
            request=_fingerprint(path, content),
            sealed_reply=encrypt(reply.model_dump_json()),
        )
        return reply


def first_reply(by: Principal, *, key: str, path: str, content: bytes) -> Reply | None:
    """None unless it is a resend."""
    if (stored := StoredReply.objects.filter(key=_own(by, key)).first()) is None:
        return None
    if stored.request != _fingerprint(path, content):
        raise Conflict("This Idempotency-Key was used for a different request. Use a new key for each.")
    return Reply.model_validate_json(decrypt(stored.sealed_reply))


def _own(by: Principal, key: str) -> str:
    """Two runs of one agent may well choose the same key."""
    return digest(f"{by.run.pk if isinstance(by, RunPrincipal) else by.member.pk} {key}")


def _fingerprint(path: str, content: bytes) -> str:
    return hashlib.sha256(path.encode() + b" " + content).hexdigest()
