"""Stopping a webhook's deliveries, and setting them going again. Call these under the workspace's lock."""

from django.db.models import QuerySet
from django.utils import timezone

from crewroom.actions import audit, outgoing
from crewroom.actions.inbox import tell_of
from crewroom.actions.webhook_queue import admins_of, announce
from workspace.models import Audited, Member, Notification, Webhook, WebhookDelivery
from workspace.models.outgoing import MAX_ERROR, OutgoingState
from workspace.models.webhooks import TEST_EVENT, WebhookState
from workspace.text import shorten


def hold(webhook: Webhook) -> None:
    waiting = webhook.deliveries.filter(state=OutgoingState.WAITING, due_at__isnull=False).exclude(event=TEST_EVENT)
    waiting.update(due_at=None, ended_at=timezone.now())


def send_now(webhook: Webhook, deliveries: QuerySet[WebhookDelivery], **reset: object) -> int:
    """An admin's word also ends a pause that the receiver asked for."""
    webhook.deliveries.filter(held_until__isnull=False).exclude(state=OutgoingState.SENDING).update(held_until=None)
    count = deliveries.update(state=OutgoingState.WAITING, due_at=timezone.now(), ended_at=None, **reset)
    outgoing.wake(WebhookDelivery, webhook.workspace_id, str(webhook.pk))
    announce(webhook.workspace_id)
    return count


def turn_off(webhook: Webhook, reason: str) -> None:
    webhook.state, webhook.off_reason = WebhookState.OFF, shorten(reason, MAX_ERROR)
    webhook.save(update_fields=["state", "off_reason"])
    webhook.deliveries.held().update(due_at=timezone.now())
    outgoing.give_up(webhook.deliveries.all(), "The webhook was turned off before this had arrived.")
    audit.record_of_server(webhook.workspace_id, Audited.WEBHOOK_TURNED_OFF, webhook.name, webhook.pk, because=reason)
    tell_admins(webhook, f"It was turned off. {reason}")
    announce(webhook.workspace_id)


def turn_off_those_of(member: Member) -> None:
    """The address may be their own, so it gets nothing more until an admin vouches for it."""
    if member.removed_at or not member.is_admin:
        for webhook in member.webhooks.exclude(state=WebhookState.OFF):
            turn_off(webhook, f"{member.actor.name}, who set it up, is no longer an admin.")


def tell_admins(webhook: Webhook, detail: str) -> None:
    about = {"page": webhook.page, "title": f"Webhook {webhook.name}", "detail": detail}
    for admin in admins_of(webhook.workspace_id):
        tell_of(admin, Notification.Kind.WEBHOOK, actor=webhook.admin.actor, **about)
