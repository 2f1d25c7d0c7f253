from collections.abc import Mapping

from django.http import HttpRequest, JsonResponse

from crewroom import health


def healthz(request: HttpRequest) -> JsonResponse:
    return _answer(*health.liveness())


def readyz(request: HttpRequest) -> JsonResponse:
    return _answer(*health.readiness())


def _answer(status: int, body: Mapping[str, object]) -> JsonResponse:
    response = JsonResponse(body, status=status)
    vars(response)["_has_been_logged"] = True  # or Django would log each 503 as an error, without its cause
    return response
