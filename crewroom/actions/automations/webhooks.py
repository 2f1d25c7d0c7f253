"""Taking a webhook's delivery. It is stored before it is acknowledged, and only then started."""

import json
from collections.abc import Mapping
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from crewroom.actions.automations import queue
from crewroom.actions.automations.pauses import announce
from runs.models import Automation, Firing
from runs.models.automations import Cause, FiringState
from runs.signatures import verified_delivery
from workspace.encryption import decrypt
from workspace.errors import Conflict, NotFound, TooFast

MAX_BODY = 256 * 1024
_ABSENT = "There is no webhook at this address, or its secret hasn't been made yet."
_ECHO = "It tells of work in Crewroom that a webhook began, so starting more could go on for ever."


def check_delivery(id: UUID, headers: Mapping[str, str], body: bytes) -> tuple[Automation, str]:
    """Writes nothing. Also returns what makes the delivery the same when it is sent again."""
    automation = Automation.objects.filter(pk=id).exclude(sealed_secrets="").first()
    if automation is None:
        raise NotFound(_ABSENT)
    return automation, verified_delivery(decrypt(automation.sealed_secrets), headers, body, now=timezone.now())


def taken_before(automation: Automation, delivery: str) -> Firing | None:
    """Only its id, since it may have been pruned."""
    kept = automation.firings.exclude(delivery="").filter(delivery=delivery)  # as its index does
    pruned = automation.taken_deliveries.filter(delivery=delivery)
    return next((Firing(pk=pk) for pk in kept.values_list("pk", flat=True).union(pruned.values_list("pk"))), None)


def take_delivery(checked: Automation, delivery: str, body: bytes, *, is_ping: bool = False) -> tuple[Firing, bool]:
    """Also returns whether it is new."""
    with queue.locked(checked) as automation:
        if automation is None or not automation.sealed_secrets:
            raise NotFound(_ABSENT)
        if earlier := taken_before(automation, delivery):
            return earlier, False
        if automation.paused:
            raise Conflict("This automation is paused, so the delivery wasn't taken. Send it again once it is resumed.")
        if queue.pending(automation).count() >= queue.MAX_PENDING:
            raise TooFast(600, f"{queue.MAX_PENDING} deliveries waiting for one automation")
        firing = Firing(automation=automation, cause=Cause.WEBHOOK, summary="A signed delivery", delivery=delivery)
        firing.body = body.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
        if is_ping:
            firing.state, firing.reason = FiringState.SKIPPED, "It was GitHub's test of the address."
        elif _is_an_echo(body):
            firing.state, firing.reason = FiringState.SKIPPED, _ECHO
        firing.save()
        announce(automation)
        transaction.on_commit(lambda: queue.advance(automation), robust=True)
        return firing, True


def _is_an_echo(body: bytes) -> bool:
    """As `webhook_payloads.Payload` marks one."""
    try:
        return b'"via_webhook"' in body and json.loads(body).get("via_webhook") is True
    except (ValueError, AttributeError, RecursionError):
        return False
