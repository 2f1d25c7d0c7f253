"""A POST that is sent again with the same Idempotency-Key gets the first reply, and does nothing."""

import hashlib
import json
from collections.abc import Callable

from rest_framework.request import Request
from rest_framework.response import Response

from crewroom.actions.writing import writing
from runs.principal import RunPrincipal
from workspace.encryption import decrypt, encrypt
from workspace.errors import Conflict
from workspace.models import StoredReply
from workspace.principal import Principal
from workspace.tokens import digest


def once(by: Principal, request: Request, handle: Callable[[], Response]) -> Response:
    """The reply is stored in the act's own transaction, so neither exists without the other. Failures aren't kept."""
    # Two runs of one agent may well choose the same key.
    sender = by.run.pk if isinstance(by, RunPrincipal) else by.member.pk
    key = digest(f"{sender} {request.headers['Idempotency-Key']}")
    fingerprint = hashlib.sha256(request.path.encode() + b" " + request.body).hexdigest()
    with writing(by.workspace_id):
        stored = StoredReply.objects.filter(key=key).first()
        if stored and stored.request != fingerprint:
            raise Conflict("This Idempotency-Key was used for a different request. Use a new key for each.")
        if stored:
            return Response(json.loads(decrypt(stored.sealed_body)), status=stored.status)
        response = handle()
        StoredReply.objects.create(
            workspace_id=by.workspace_id,
            key=key,
            request=fingerprint,
            status=response.status_code,
            sealed_body=encrypt(json.dumps(response.data)),
        )
        return response
