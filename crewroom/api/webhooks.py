from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import Field, JsonValue
from pydantic_core import from_json
from rest_framework.request import Request
from rest_framework.response import Response

from crewroom.actions.webhooks import changes
from crewroom.actions.writing import require_admin
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint, lists, reply
from crewroom.shapes import Shape
from workspace.models import Webhook, WebhookDelivery
from workspace.models.webhooks import WebhookEvent, WebhookState
from workspace.webhook_forms import DeliveryFilters, NewWebhook, SecretChange, WebhookChanges


class WebhookShape(Shape):
    id: UUID
    name: str
    url: str
    events: list[WebhookEvent]
    state: WebhookState
    off_reason: str
    admin: UUID = Field(description="It is sent only what this person can read.")
    secret: str | None = Field(description="Only in the reply that makes it.")
    former_secret_ends_at: datetime | None
    failing_since: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, row: Webhook, secret: str | None = None, **given: Any) -> Self:
        return super().of(row, secret=secret)


class AttemptShape(Shape):
    at: datetime
    milliseconds: int
    http_status: int | None
    reply: str = Field(description="Its first 1,000 bytes.")
    error: str


class DeliveryShape(Shape):
    id: UUID = Field(description="Sent as webhook-id.")
    webhook: UUID
    event: str
    status: Literal["waiting", "held", "sending", "sent", "failed"]
    last_error: str
    next_attempt_at: datetime | None
    attempts: list[AttemptShape]
    created_at: datetime

    @classmethod
    def of(cls, row: WebhookDelivery, **given: Any) -> Self:
        due_at, attempts = row.due_at if row.status == "waiting" else None, AttemptShape.each(list(row.log.all()))
        return super().of(row, id=row.uid, next_attempt_at=due_at, attempts=attempts, **given)


class DeliveryDetailShape(DeliveryShape):
    payload: JsonValue = Field(description="Null once a comment in it has been deleted.")


class ResentShape(Shape):
    resent: int


class _OfWebhooks(Endpoint):
    def webhook(self, id: UUID) -> Webhook:
        return get_object_or_404(Webhook.objects.visible_to(self.by), pk=id)

    def delivery(self, id: UUID) -> WebhookDelivery:
        return get_object_or_404(WebhookDelivery.objects.visible_to(self.by), uid=id)


class Webhooks(_OfWebhooks):
    @lists(WebhookShape)
    def get(self, request: Request) -> Response:
        require_admin(self.by, changes.MANAGE)
        return self.page(Webhook.objects.visible_to(self.by), "created_at", WebhookShape.each)

    @extend_schema(request=NewWebhook, responses={201: WebhookShape})
    def post(self, request: Request) -> Response:
        """Only this reply has its secret."""
        require_admin(self.by, changes.MANAGE)
        return reply(WebhookShape.of(*changes.add_webhook(by=self.by, new=self.body(NewWebhook))), 201)


class OneWebhook(_OfWebhooks):
    @extend_schema(responses=WebhookShape)
    def get(self, request: Request, id: UUID) -> Response:
        return reply(WebhookShape.of(self.webhook(id)))

    @extend_schema(request=WebhookChanges, responses=WebhookShape)
    def patch(self, request: Request, id: UUID) -> Response:
        """What waits for a retry goes to a new address at once."""
        changed = changes.update_webhook(by=self.by, webhook=self.webhook(id), changes=self.body(WebhookChanges))
        return reply(WebhookShape.of(changed))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        changes.delete_webhook(by=self.by, webhook=self.webhook(id))
        return Response(status=204)


class Pause(_OfWebhooks):
    @extend_schema(request=None, responses=WebhookShape)
    def post(self, request: Request, id: UUID) -> Response:
        return reply(WebhookShape.of(changes.pause_webhook(by=self.by, webhook=self.webhook(id))))


class Resume(_OfWebhooks):
    @extend_schema(request=None, responses=WebhookShape)
    def post(self, request: Request, id: UUID) -> Response:
        return reply(WebhookShape.of(changes.resume_webhook(by=self.by, webhook=self.webhook(id))))


class Secret(_OfWebhooks):
    @extend_schema(request=SecretChange, responses=WebhookShape)
    def post(self, request: Request, id: UUID) -> Response:
        """Only this reply has the new one."""
        replaced = changes.replace_secret(by=self.by, webhook=self.webhook(id), change=self.body(SecretChange))
        return reply(WebhookShape.of(*replaced))


class Trial(_OfWebhooks):
    @extend_schema(request=None, responses={202: DeliveryShape})
    def post(self, request: Request, id: UUID) -> Response:
        """The delivery then says how it went."""
        return reply(DeliveryShape.of(changes.send_test(by=self.by, webhook=self.webhook(id))), 202)


class ResendFailed(_OfWebhooks):
    @extend_schema(request=None, responses={202: ResentShape})
    def post(self, request: Request, id: UUID) -> Response:
        return reply(ResentShape(resent=changes.resend_failed(by=self.by, webhook=self.webhook(id))), 202)


class Deliveries(_OfWebhooks):
    @lists(DeliveryShape, DeliveryFilters)
    def get(self, request: Request, id: UUID) -> Response:
        deliveries = self.webhook(id).deliveries.defer("body").prefetch_related("log")
        status = self.query(DeliveryFilters).status
        return self.page(deliveries.with_status(status) if status else deliveries, "-id", DeliveryShape.each)


class OneDelivery(_OfWebhooks):
    @extend_schema(responses=DeliveryDetailShape)
    def get(self, request: Request, id: UUID) -> Response:
        delivery = self.delivery(id)
        return reply(DeliveryDetailShape.of(delivery, payload=from_json(delivery.body or "null")))


class Resend(_OfWebhooks):
    @extend_schema(request=None, responses={202: DeliveryShape})
    def post(self, request: Request, id: UUID) -> Response:
        return reply(DeliveryShape.of(changes.resend(by=self.by, delivery=self.delivery(id))), 202)


routes = [
    path("webhooks", Webhooks.as_view()),
    path("webhooks/<uuid:id>", OneWebhook.as_view()),
    path("webhooks/<uuid:id>/pause", Pause.as_view()),
    path("webhooks/<uuid:id>/resume", Resume.as_view()),
    path("webhooks/<uuid:id>/secret", Secret.as_view()),
    path("webhooks/<uuid:id>/test", Trial.as_view()),
    path("webhooks/<uuid:id>/resend-failed", ResendFailed.as_view()),
    path("webhooks/<uuid:id>/deliveries", Deliveries.as_view()),
    path("deliveries/<uuid:id>", OneDelivery.as_view()),
    path("deliveries/<uuid:id>/resend", Resend.as_view()),
]
