"""Every failure has one shape: {"error": {"code", "message", "fields"?}}."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response

from workspace.errors import Invalid, NotFound, Problem, TooFast


def error_body(problem: Problem) -> dict[str, Any]:
    fields = {"fields": problem.fields} if problem.fields else {}
    return {"error": {"code": problem.code, "message": problem.message, **fields}}


def render_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Http404):
        error = NotFound("There is nothing here by this id.")
    elif isinstance(error, ValidationError):
        error = Invalid("The cursor is not one that this list gave out.")
    if isinstance(error, Problem):
        headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
        if isinstance(error, TooFast):
            headers["Retry-After"] = str(error.seconds)
        return Response(error_body(error), status=error.status, headers=headers)
    if isinstance(error, exceptions.APIException):
        return Response({"error": {"code": error.default_code, "message": str(error.detail)}}, status=error.status_code)
    return None
