"""One attempt at a delivery, and what follows from it for its webhook."""

import time
from datetime import timedelta
from importlib import import_module
from typing import TYPE_CHECKING

from django.utils import timezone

from crewroom.actions.outgoing import Failed, Later, Outcome, Sent, Subject
from crewroom.actions.webhook_queue import HOUR, announce
from crewroom.actions.webhooks.states import hold, tell_admins, turn_off
from runs.signatures import signed_headers
from workspace.models import Notification, Webhook, WebhookAttempt, WebhookDelivery
from workspace.models.webhooks import WebhookState

if TYPE_CHECKING:
    from crewroom.integrations.webhook_post import Answer

PAUSES = (5, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24)))  # the scheme's own example
DAYS_OF_FAILURE, LEAST_FAILURES = 3, 5  # so that the server's own long stop isn't taken for the receiver's
GONE = 410
OVERLOADED, SECONDS_TO_RECOVER = (429, 502, 504), 5


def send(delivery: WebhookDelivery) -> Outcome:
    if not delivery.body:
        return Failed("Not sent: the comment in it was deleted.")
    if delivery.excess:
        return Failed(delivery.excess)
    post, body = import_module("crewroom.integrations.webhook_post").post, delivery.body.encode()
    at, began = timezone.now(), time.monotonic()
    answer: Answer = post(
        delivery.webhook.url, body, signed_headers(delivery.webhook.secrets(), str(delivery.uid), body, now=at)
    )
    took = round((time.monotonic() - began) * 1000)
    attempt = WebhookAttempt(delivery=delivery, at=at, milliseconds=took, http_status=answer.status, reply=answer.start)
    if answer.status and 200 <= answer.status < 300:
        return Sent(detail=attempt)
    reason = answer.fault or f"It answered {answer.status}."
    if answer.status and 300 <= answer.status < 400:
        reason += " Redirects aren't followed: give the webhook the final address."
    if answer.status == GONE or delivery.is_test:
        return Failed(reason, detail=attempt)
    return Later(reason, answer.asked_pause or SECONDS_TO_RECOVER * (answer.status in OVERLOADED), detail=attempt)


def record(delivery: WebhookDelivery, outcome: Outcome) -> None:
    webhook = Webhook.objects.select_related("admin__actor").get(pk=delivery.webhook_id)
    if attempt := outcome.detail:
        attempt.error = delivery.last_error
        attempt.save()
        if webhook.url == delivery.webhook.url:  # or it says nothing of the present address
            _judge(webhook, attempt, is_test=delivery.is_test)
    elif delivery.excess and not _was_told_lately(webhook):
        tell_admins(webhook, delivery.excess)
    if webhook.state == WebhookState.PAUSED:
        hold(webhook)
    announce(webhook.workspace_id)


def _judge(webhook: Webhook, attempt: WebhookAttempt, *, is_test: bool) -> None:
    if not attempt.error:
        Webhook.objects.filter(pk=webhook.pk, failures__gt=0).update(failing_since=None, failures=0)
        return
    if is_test:
        return
    webhook.failing_since, webhook.failures = webhook.failing_since or attempt.at, webhook.failures + 1
    webhook.save(update_fields=["failing_since", "failures"])
    if attempt.http_status == GONE:
        turn_off(webhook, "It answered 410 Gone, which asks for no more.")
    elif webhook.failures >= LEAST_FAILURES and attempt.at - webhook.failing_since >= timedelta(days=DAYS_OF_FAILURE):
        turn_off(webhook, f"Nothing has reached it for {DAYS_OF_FAILURE} days. {attempt.error}")


def _was_told_lately(webhook: Webhook) -> bool:
    told = Notification.objects.filter(member=webhook.admin_id, page=webhook.page)
    return told.filter(created_at__gt=timezone.now() - HOUR).exists()


DELIVERIES = Subject(WebhookDelivery.objects.select_related("webhook"), send, record, pauses=PAUSES)
