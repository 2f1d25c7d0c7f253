import json
from collections.abc import Callable
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from crewroom.actions.webhooks import changes
from crewroom.actions.writing import require_admin
from crewroom.web.pages import Window, done, go, in_workspace, posted, show
from workspace.models import Webhook, WebhookAttempt, WebhookDelivery
from workspace.models.webhooks import WebhookEvent
from workspace.principal import Principal
from workspace.text import counted
from workspace.webhook_forms import NewWebhook, SecretChange, WebhookChanges

MOST_SHOWN = 20_000  # characters of a payload
# For each status, the state whose mark it borrows, and its name.
_MARKS = {
    "waiting": ("queued", "Waiting"),
    "held": ("backlog", "Held"),
    "sending": ("running", "Sending"),
    "sent": ("succeeded", "Delivered"),
    "failed": ("failed", "Failed"),
}


@in_workspace("GET")
def webhook_list(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, changes.MANAGE)
    last = WebhookDelivery.objects.filter(webhook=OuterRef("pk")).order_by("-pk").values("created_at")[:1]
    webhooks = Webhook.objects.visible_to(by).annotate(last_event_at=Subquery(last)).order_by("created_at")
    return show(request, by, "webhooks/list.html", webhooks=webhooks)


@in_workspace("GET", "POST")
def add(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, changes.MANAGE)
    if request.method == "GET":
        return _form(request, by, Webhook(events=WebhookEvent.values), is_new=True)
    webhook, secret = changes.add_webhook(by=by, new=posted(request, NewWebhook, events=request.POST.getlist("events")))
    return show(request, by, "webhooks/secret.html", webhook=webhook, secret=secret, is_new=True)


@in_workspace("GET", "POST")
def edit(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    webhook = _webhook(by, id)
    if request.method == "GET":
        return _form(request, by, webhook, is_new=False)
    given = posted(request, WebhookChanges, events=request.POST.getlist("events"))
    changes.update_webhook(by=by, webhook=webhook, changes=given)
    return done("webhooks", toast="Saved.")


@in_workspace("GET")
def webhook_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    webhook, only_failed = _webhook(by, id), request.GET.get("status") == "failed"
    last = WebhookAttempt.objects.filter(delivery=OuterRef("pk")).order_by("-pk")[:1]
    deliveries = (webhook.deliveries.with_status("failed") if only_failed else webhook.deliveries).annotate(
        http_status=Subquery(last.values("http_status")), milliseconds=Subquery(last.values("milliseconds"))
    )
    window = Window(request, deliveries.defer("body").order_by("-pk"), 30)
    return show(
        request,
        by,
        "webhooks/detail.html",
        webhook=webhook,
        has_all=len(webhook.events) == len(WebhookEvent),
        log=[(delivery, _MARKS[delivery.status]) for delivery in window.rows],
        more=window.more,
        only_failed=only_failed,
        failed=webhook.deliveries.to_resend().count(),
    )


@in_workspace("GET", "POST")
def secret(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    webhook = _webhook(by, id)
    if request.method == "GET":
        return show(request, by, "webhooks/replace_secret.html", webhook=webhook)
    webhook, made = changes.replace_secret(by=by, webhook=webhook, change=posted(request, SecretChange))
    return show(request, by, "webhooks/secret.html", webhook=webhook, secret=made)


@in_workspace("POST")
def switch(request: HttpRequest, by: Principal, id: UUID, change: Callable[..., object], toast: str) -> HttpResponse:
    change(by=by, webhook=_webhook(by, id))
    return done("webhooks", toast=toast)


@in_workspace("POST")
def resend_failed(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    count = changes.resend_failed(by=by, webhook=_webhook(by, id))
    return done("webhooks", toast=f"Sending {counted(count, 'event')} again.")


@in_workspace("POST")
def delete(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    changes.delete_webhook(by=by, webhook=_webhook(by, id))
    return go(request, "webhooks", by.member.workspace.slug)


@in_workspace("GET")
def delivery_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    delivery = _delivery(by, id)
    payload = delivery.body and json.dumps(json.loads(delivery.body), indent=2, ensure_ascii=False)
    shown = {"payload": payload[:MOST_SHOWN], "is_clipped": len(payload) > MOST_SHOWN, "mark": _MARKS[delivery.status]}
    attempts = delivery.log.order_by("-pk")
    return show(request, by, "webhooks/delivery.html", delivery=delivery, attempts=attempts, **shown)


@in_workspace("POST")
def resend(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    changes.resend(by=by, delivery=_delivery(by, id))
    return done("webhooks", toast="Sending it again.")


def _form(request: HttpRequest, by: Principal, webhook: Webhook, *, is_new: bool) -> HttpResponse:
    return show(request, by, "webhooks/form.html", webhook=webhook, is_new=is_new, events=WebhookEvent.choices)


def _webhook(by: Principal, id: UUID) -> Webhook:
    return get_object_or_404(Webhook.objects.visible_to(by).select_related("admin__actor"), pk=id)


def _delivery(by: Principal, id: UUID) -> WebhookDelivery:
    return get_object_or_404(WebhookDelivery.objects.visible_to(by).select_related("webhook"), uid=id)


_SWITCHES: dict[str, tuple[Callable[..., object], str]] = {
    "test": (changes.send_test, "The test is on its way."),
    "pause": (changes.pause_webhook, "Paused."),
    "resume": (changes.resume_webhook, "Resumed."),
}
routes = [
    path("settings/webhooks", webhook_list, name="webhooks"),
    path("settings/webhooks/new", add, name="new_webhook"),
    path("settings/webhooks/<uuid:id>", webhook_page, name="webhook"),
    path("settings/webhooks/<uuid:id>/edit", edit, name="edit_webhook"),
    path("settings/webhooks/<uuid:id>/secret", secret, name="webhook_secret"),
    *(
        path(f"settings/webhooks/<uuid:id>/{verb}", switch, {"change": act, "toast": toast}, name=f"{verb}_webhook")
        for verb, (act, toast) in _SWITCHES.items()
    ),
    path("settings/webhooks/<uuid:id>/resend-failed", resend_failed, name="resend_failed"),
    path("settings/webhooks/deliveries/<uuid:id>", delivery_page, name="delivery"),
    path("settings/webhooks/deliveries/<uuid:id>/resend", resend, name="resend_delivery"),
    path("settings/webhooks/<uuid:id>/delete", delete, name="delete_webhook"),
]
