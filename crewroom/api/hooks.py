"""Where automations' webhooks arrive."""

from uuid import UUID

from django.http import HttpRequest, JsonResponse

from crewroom.actions.automations.webhooks import MAX_BODY, check_delivery, take_delivery, taken_before
from crewroom.api.rate_limits import count_delivery
from crewroom.api.signed import signed

signed_webhook = signed(MAX_BODY, f"A webhook's body can be at most {MAX_BODY // 1024} KiB.")


@signed_webhook
def deliver(request: HttpRequest, id: UUID, body: bytes) -> JsonResponse:
    automation, delivery = check_delivery(id, request.headers, body)
    if earlier := taken_before(automation, delivery):
        return JsonResponse({"id": earlier.pk, "repeated": True})
    count_delivery(id)
    firing, is_new = take_delivery(automation, delivery, body, is_ping=request.headers.get("X-GitHub-Event") == "ping")
    return JsonResponse({"id": firing.pk, "repeated": not is_new}, status=202 if is_new else 200)
