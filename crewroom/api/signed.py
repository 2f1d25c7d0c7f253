"""What the routes that outside services post to have in common. A signature takes the place of a token."""

from collections.abc import Callable
from functools import wraps
from uuid import UUID

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from crewroom.api.errors import error_body, error_headers
from crewroom.api.rate_limits import count_bad_delivery
from workspace.errors import Problem, TooFast, TooLarge, Unauthenticated

type Take = Callable[[HttpRequest, UUID, bytes], JsonResponse]


def signed(most_bytes: int, too_large: str) -> Callable[[Take], Callable[..., JsonResponse]]:
    """The view gets the body, and raises Unauthenticated for a bad signature."""

    def decorate(take: Take) -> Callable[..., JsonResponse]:
        def answer(request: HttpRequest, id: UUID) -> JsonResponse:
            body = request.read(most_bytes + 1)
            if len(body) > most_bytes:
                raise TooLarge(too_large)
            try:
                return take(request, id, body)
            except Unauthenticated:
                count_bad_delivery(id)
                raise

        @wraps(take)
        def view(request: HttpRequest, id: UUID) -> JsonResponse:
            try:
                return answer(request, id)
            except Problem as problem:
                headers = error_headers(problem) if isinstance(problem, TooFast) else {}
                return JsonResponse(error_body(problem), status=problem.status, headers=headers)

        return csrf_exempt(require_POST(view))

    return decorate
