from django.http import HttpRequest, JsonResponse

from crewroom import health


def healthz(request: HttpRequest) -> JsonResponse:
    status, body = health.liveness()
    return JsonResponse(body, status=status)


def readyz(request: HttpRequest) -> JsonResponse:
    status, body = health.readiness()
    return JsonResponse(body, status=status)
