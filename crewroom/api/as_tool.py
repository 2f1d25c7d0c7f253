"""To a run's token, a route is one of its tools: it passes the same ruling, and is recorded under that name."""

from collections.abc import Callable
from typing import Any, cast

from django.http import HttpResponseBase
from rest_framework.request import Request

from crewroom.actions.side_effects import own_call
from runs.principal import RunPrincipal
from workspace.errors import Problem

type Call = tuple[str, Callable[[], dict[str, Any]]]  # a tool's name, and how to get the call's arguments


def as_tool(call: Call, handle: Callable[..., HttpResponseBase], request: Request, **kwargs: Any) -> HttpResponseBase:
    name, read_arguments = call
    try:
        arguments, fault = read_arguments(), None
    except Problem as problem:
        arguments, fault = {}, problem
    acts = request.method not in ("GET", "HEAD")
    with own_call(cast(RunPrincipal, request.auth), name, arguments, acts=acts, fault=fault) as made:
        request.auth = made.by
        response = handle(request, **kwargs)
        made.result = getattr(response, "data", None)
    return response
