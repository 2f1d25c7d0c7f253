"""Where webhooks arrive. The signature takes the place of a token."""

from uuid import UUID

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from crewroom.actions.automations.webhooks import MAX_BODY, check_delivery, take_delivery, taken_before
from crewroom.api.errors import error_body, error_headers
from crewroom.api.rate_limits import count_bad_delivery, count_delivery
from workspace.errors import Problem, TooFast, TooLarge, Unauthenticated


@csrf_exempt
@require_POST
def deliver(request: HttpRequest, id: UUID) -> JsonResponse:
    try:
        firing_id, is_new = _take(request, id)
    except Problem as problem:
        return refusal(problem)
    return JsonResponse({"id": firing_id, "repeated": not is_new}, status=202 if is_new else 200)


def refusal(problem: Problem) -> JsonResponse:
    headers = error_headers(problem) if isinstance(problem, TooFast) else {}
    return JsonResponse(error_body(problem), status=problem.status, headers=headers)


def body_of(request: HttpRequest) -> bytes:
    body = request.read(MAX_BODY + 1)
    if len(body) > MAX_BODY:
        raise TooLarge(f"A webhook's body can be at most {MAX_BODY // 1024} KiB.")
    return body


def _take(request: HttpRequest, id: UUID) -> tuple[UUID, bool]:
    body = body_of(request)
    try:
        automation, delivery = check_delivery(id, request.headers, body)
    except Unauthenticated:
        count_bad_delivery(id)
        raise
    if earlier := taken_before(automation, delivery):
        return earlier.pk, False
    count_delivery(id)
    firing, is_new = take_delivery(automation, delivery, body, is_ping=request.headers.get("X-GitHub-Event") == "ping")
    return firing.pk, is_new
