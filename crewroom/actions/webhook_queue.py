"""Something that happened becomes a delivery to each webhook that asked for it, in the act's own transaction."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID, uuid4, uuid5

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from crewroom.actions import events, outgoing
from crewroom.webhook_payloads import ActorShape, Data, payload_of
from runs.models import Firing
from runs.models.automations import Cause
from workspace.models import Actor, Member, Role, Webhook, WebhookAttempt, WebhookDelivery
from workspace.models.webhooks import WebhookEvent, WebhookState
from workspace.precompiled import prepared
from workspace.text import shorten

# A receiver that answers each event with another change would go on for ever. One that isn't sent ends that.
MOST_AN_HOUR, MOST_AN_HOUR_OF_AN_ISSUE = 10_000, 200
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class News:
    event: str
    data: Data
    actor: Actor
    page: str  # within the workspace
    about: str
    issue_id: int | None = None
    chain_id: UUID | None = None
    quotes: UUID | None = None  # a comment
    once: str = ""  # news with the same one is sent only once


def listening(workspace_id: UUID, event: WebhookEvent) -> list[Webhook]:
    """The one query that an act makes for a workspace with no webhook."""
    ids = [pk for pk, wanted in _not_off(workspace_id) if event in wanted]
    return list(Webhook.objects.filter(pk__in=ids).select_related("admin__actor", "workspace")) if ids else []


@prepared
def _not_off(workspace_id: UUID) -> QuerySet[Webhook, tuple[UUID, list[str]]]:
    return Webhook.objects.filter(workspace=workspace_id).exclude(state=WebhookState.OFF).values_list("pk", "events")


def queue(webhooks: list[Webhook], news: News) -> None:
    for webhook in webhooks:
        delivery = delivery_of(webhook, news)
        if news.once and WebhookDelivery.objects.filter(uid=delivery.uid).exists():
            continue
        delivery.excess = _count(webhook, news.issue_id)
        delivery.counts_for_issue = None if delivery.excess else news.issue_id
        if webhook.state == WebhookState.PAUSED:
            delivery.due_at, delivery.ended_at = None, timezone.now()
            delivery.save()
        else:
            outgoing.store(delivery)
    if webhooks:
        announce(webhooks[0].workspace_id)


def delivery_of(webhook: Webhook, news: News) -> WebhookDelivery:
    slug, now = webhook.workspace.slug, timezone.now()
    payload = payload_of(news.event)(
        type=str(news.event),
        timestamp=now,
        workspace=slug,
        actor=ActorShape.of(news.actor),
        url=f"{settings.BASE_URL}/w/{slug}/{news.page}",
        via_webhook=bool(news.chain_id) and Firing.objects.filter(chain=news.chain_id, cause=Cause.WEBHOOK).exists(),
        data=news.data,
    )
    return WebhookDelivery(
        uid=uuid5(webhook.pk, news.once) if news.once else uuid4(),
        workspace_id=webhook.workspace_id,
        receiver=str(webhook.pk),
        webhook=webhook,
        event=news.event,
        about=shorten(news.about, 200),
        body=payload.model_dump_json(),
        quotes=news.quotes,
        created_at=now,
    )


def _count(webhook: Webhook, issue_id: int | None) -> str:
    """Returns why this event is one too many, if it is."""
    now = timezone.now()
    of_its_issue = webhook.deliveries.filter(counts_for_issue=issue_id, created_at__gt=now - HOUR)
    if issue_id and of_its_issue.count() >= MOST_AN_HOUR_OF_AN_ISSUE:
        return f"Not sent: one issue had over {MOST_AN_HOUR_OF_AN_ISSUE} events in an hour, which may be a loop."
    if webhook.hour_began_at < now - HOUR:
        webhook.hour_began_at, webhook.events_this_hour = now, 0
    if webhook.events_this_hour >= MOST_AN_HOUR:
        return f"Not sent: there were over {MOST_AN_HOUR:,} events in an hour, which may be a loop."
    webhook.events_this_hour += 1
    webhook.save(update_fields=["hour_began_at", "events_this_hour"])
    return ""


def erase_quotes_of(comment_id: UUID) -> None:
    """What is deleted stays neither in the log nor on its way. A receiver's reply may have echoed it."""
    quoting = WebhookDelivery.objects.filter(quotes=comment_id)
    if quoting.update(body=""):
        outgoing.give_up(quoting, "Not sent: the comment in it was deleted.")
        WebhookAttempt.objects.filter(delivery__in=quoting).update(reply="")


def admins_of(workspace_id: UUID) -> QuerySet[Member]:
    return Member.objects.filter(workspace=workspace_id, removed_at=None).exclude(role=Role.MEMBER)


def announce(workspace_id: UUID) -> None:
    for admin_id in admins_of(workspace_id).values_list("pk", flat=True):
        events.announce_to(workspace_id, admin_id, "webhooks")
