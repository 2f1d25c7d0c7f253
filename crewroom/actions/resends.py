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
    # Two runs of one agent may well choose the same key.
    sender = by.run.pk if isinstance(by, RunPrincipal) else by.member.pk
    own_key = digest(f"{sender} {key}")
    request = hashlib.sha256(path.encode() + b" " + content).hexdigest()
    with writing(by.workspace_id):
        stored = StoredReply.objects.filter(key=own_key).first()
        if stored and stored.request != request:
            raise Conflict("This Idempotency-Key was used for a different request. Use a new key for each.")
        if stored:
            return Reply.model_validate_json(decrypt(stored.sealed_reply))
        reply = handle()
        sealed = encrypt(reply.model_dump_json())
        StoredReply.objects.create(workspace_id=by.workspace_id, key=own_key, request=request, sealed_reply=sealed)
        return reply
