"""What an admin does to a webhook. Whoever last chose its address, or turned it on, is its admin."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module

from django.utils import timezone

from crewroom.actions import audit
from crewroom.actions.webhook_queue import News, announce, delivery_of
from crewroom.actions.webhooks.states import hold, send_now
from crewroom.actions.writing import acting, require_admin
from crewroom.webhook_payloads import TrialData
from runs.signatures import new_secret
from workspace.encryption import encrypt
from workspace.errors import Conflict, Invalid, NotFound
from workspace.models import Audited, Notification, Webhook, WebhookDelivery
from workspace.models.outgoing import OutgoingState
from workspace.models.webhooks import TEST_EVENT, WebhookState
from workspace.principal import Principal
from workspace.text import shorten
from workspace.webhook_forms import NewWebhook, SecretChange, WebhookChanges

MANAGE = "manage webhooks"
MAX_WEBHOOKS = 20
MOST_TESTS_WAITING = 5


def add_webhook(*, by: Principal, new: NewWebhook) -> tuple[Webhook, str]:
    """Also returns its secret, which nothing shows again."""
    with acting(by):
        require_admin(by, MANAGE)
        if Webhook.objects.visible_to(by).count() >= MAX_WEBHOOKS:
            raise Conflict(f"A workspace can have at most {MAX_WEBHOOKS} webhooks. Delete one first.")
        _require_reachable(new.url)
        webhook = Webhook(workspace_id=by.workspace_id, admin=by.member, url=new.url, events=new.events)
        secret = new.secret or new_secret()
        webhook.name, webhook.sealed_secrets = new.name or shorten(webhook.host, 80), encrypt(secret)
        webhook.save()
        audit.record(by, Audited.WEBHOOK_ADDED, webhook.name, webhook.pk, host=webhook.host, events=webhook.events)
        announce(by.workspace_id)
        return webhook, secret


def update_webhook(*, by: Principal, webhook: Webhook, changes: WebhookChanges) -> Webhook:
    with _managing(by, webhook) as webhook:
        given = changes.model_dump(exclude_unset=True)
        changed = [name for name, value in given.items() if value != getattr(webhook, name)]
        if not changed:
            return webhook
        for name in changed:
            setattr(webhook, name, given[name])
        if "url" in changed:
            _require_reachable(webhook.url)
            webhook.admin, webhook.failing_since, webhook.failures = by.member, None, 0
            send_now(webhook, webhook.deliveries.with_status(OutgoingState.WAITING))
        webhook.save()
        audit.record(by, Audited.WEBHOOK_CHANGED, webhook.name, webhook.pk, changed=changed, host=webhook.host)
        return webhook


def replace_secret(*, by: Principal, webhook: Webhook, change: SecretChange) -> tuple[Webhook, str]:
    with _managing(by, webhook) as webhook:
        secret, hours = change.secret or new_secret(), change.overlap_hours
        webhook.sealed_secrets = encrypt(f"{secret} {webhook.secrets()[0]}" if hours else secret)
        webhook.former_secret_ends_at = timezone.now() + timedelta(hours=hours) if hours else None
        webhook.save()
        audit.record(by, Audited.WEBHOOK_SECRET_REPLACED, webhook.name, webhook.pk, overlap_hours=hours)
        return webhook, secret


def pause_webhook(*, by: Principal, webhook: Webhook) -> Webhook:
    with _managing(by, webhook) as webhook:
        if webhook.state == WebhookState.ON:
            webhook.state = WebhookState.PAUSED
            webhook.save()
            hold(webhook)
            audit.record(by, Audited.WEBHOOK_PAUSED, webhook.name, webhook.pk)
        return webhook


def resume_webhook(*, by: Principal, webhook: Webhook) -> Webhook:
    with _managing(by, webhook) as webhook:
        if webhook.state != WebhookState.ON:
            webhook.admin = by.member if webhook.state == WebhookState.OFF else webhook.admin
            webhook.state, webhook.off_reason, webhook.failing_since, webhook.failures = WebhookState.ON, "", None, 0
            webhook.save()
            send_now(webhook, webhook.deliveries.held())
            audit.record(by, Audited.WEBHOOK_RESUMED, webhook.name, webhook.pk)
        return webhook


def delete_webhook(*, by: Principal, webhook: Webhook) -> None:
    with _managing(by, webhook) as webhook:
        audit.record(by, Audited.WEBHOOK_DELETED, webhook.name, webhook.pk, host=webhook.host)
        Notification.objects.filter(member__workspace=by.workspace_id, page=webhook.page).delete()
        webhook.deliveries.only("pk").delete()  # or each body would be read first
        webhook.delete()


def send_test(*, by: Principal, webhook: Webhook) -> WebhookDelivery:
    """Also to one that is paused or off, to see whether it works again. It is tried once."""
    with _managing(by, webhook) as webhook:
        if webhook.deliveries.filter(event=TEST_EVENT, due_at__isnull=False).count() >= MOST_TESTS_WAITING:
            raise Conflict(f"{MOST_TESTS_WAITING} tests are on their way already. Wait for their answers.")
        news = News(TEST_EVENT, TrialData(webhook=webhook.pk), by.actor, webhook.page, f"Sent by {by.actor.name}")
        delivery = delivery_of(webhook, news)
        delivery.save()
        send_now(webhook, webhook.deliveries.filter(pk=delivery.pk))
        return delivery


def resend(*, by: Principal, delivery: WebhookDelivery) -> WebhookDelivery:
    """With the same id and body, and with all its retries again."""
    with _managing(by, delivery.webhook) as webhook:
        _require_on(webhook)
        it = webhook.deliveries.filter(pk=delivery.pk)
        if it.filter(body="").exists():
            raise Conflict("The comment in this delivery was deleted, so it can't be sent again.")
        send_now(webhook, it.exclude(state=OutgoingState.SENDING), attempts=0, excess="")
        if (current := it.first()) is None:
            raise NotFound("This delivery is no longer in the log.")
        return current


def resend_failed(*, by: Principal, webhook: Webhook) -> int:
    with _managing(by, webhook) as webhook:
        _require_on(webhook)
        return send_now(webhook, webhook.deliveries.to_resend(), attempts=0, excess="")


@contextmanager
def _managing(by: Principal, webhook: Webhook) -> Iterator[Webhook]:
    with acting(by):
        require_admin(by, MANAGE)
        if (current := Webhook.objects.visible_to(by).filter(pk=webhook.pk).first()) is None:
            raise NotFound("This webhook has been deleted.")
        yield current
        announce(by.workspace_id)


def _require_on(webhook: Webhook) -> None:
    if webhook.state != WebhookState.ON:
        raise Conflict(f"{webhook.name} is {webhook.get_state_display().lower()}. Resume it first.")


def _require_reachable(url: str) -> None:
    """What can be told without the network. The guard looks again at each attempt."""
    if fault := import_module("crewroom.outbound").fault_in_address(url):
        raise Invalid.at("url", fault)
