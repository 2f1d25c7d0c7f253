"""What every route shares. A route only parses, calls one action or query, and shapes the reply."""

from collections.abc import Callable, Sequence
from functools import partial
from types import GenericAlias
from typing import Any, cast

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, ValidationError
from django.db.models import Model, QuerySet
from django.utils.dateparse import parse_datetime
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, ConfigDict, create_model
from pydantic_core import from_json
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crewroom.actions.resends import Reply, first_reply, once
from crewroom.api.as_tool import Call, as_tool
from crewroom.api.descriptions import extend_schema
from crewroom.bodies import too_large
from workspace.errors import Forbidden, Invalid
from workspace.inputs import parse
from workspace.principal import Principal

BYTES = {"application/octet-stream": OpenApiTypes.BINARY}
A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
UNKNOWN_CURSOR = "This is not one that this list gave out."


class Cursor(CursorPagination):
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 200
    offset_cutoff = 2**31 - 1  # it counts rows of one instant, and at its cutoff would give the same page for ever

    def decode_cursor(self, request: Request) -> Any:
        """Every time that a list gives out is in UTC, and PostgreSQL fails on some other offsets."""
        cursor = super().decode_cursor(request)
        if cursor and (moment := parse_datetime(str(cursor.position))) and moment.utcoffset():
            raise NotFound
        return cursor


class Endpoint(APIView):
    open_to_runs = False
    post: Callable[..., Response]  # on the routes that have one

    @property
    def by(self) -> Principal:
        return cast(Principal, self.request.auth)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.auth is None:
            return
        if not (self.by.is_person or self.open_to_runs):
            raise Forbidden("A run's token reaches only issues, comments and its own run.")
        if request.method == "POST" and hasattr(self, "post"):
            if request.headers.get("Idempotency-Key"):
                self.post = partial(self._once, self.post)
            else:
                self.before_post(**kwargs)
        handle = getattr(self, method := str(request.method).lower(), None)
        if not self.by.is_person and handle and method != "options" and (call := self.as_tool(**kwargs)):
            setattr(self, method, partial(as_tool, call, handle))

    def before_post(self, **kwargs: Any) -> None:
        """For what is slow, or asks another service: with an Idempotency-Key, all of `post` holds the write lock."""

    def as_tool(self, **kwargs: Any) -> Call | None:
        """What this request is to a run's policy. Every route that is open to runs says."""
        raise NotImplementedError

    @property
    def only_reads(self) -> bool:
        return self.request.method in ("GET", "HEAD")

    def _once(self, post: Callable[..., Response], request: Request, **kwargs: Any) -> Response:
        def handle() -> Reply:
            response = post(request, **kwargs)
            return Reply(status=response.status_code, body=response.data)

        key, content = request.headers["Idempotency-Key"], self.fingerprint()
        if (first := first_reply(self.by, key=key, path=request.path, content=content)) is None:
            self.before_post(**kwargs)
            first = once(self.by, key=key, path=request.path, content=content, handle=handle)
        return Response(first.body, status=first.status)

    def fingerprint(self) -> bytes:
        """What must be the same in a request that is sent again."""
        return self.request.query_params.urlencode().encode() + self.content()

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[JSONRenderer, str]:
        return JSONRenderer(), "application/json"

    def body[M: BaseModel](self, model: type[M]) -> M:
        """Read as JSON whatever its Content-Type, since `curl -d` sends another."""
        try:
            return parse(model, from_json(self.content() or b"{}", allow_inf_nan=False))
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}.") from None

    def query[M: BaseModel](self, model: type[M]) -> M:
        given = self.request.query_params.items()
        return parse(model, {name: value for name, value in given if name not in ("cursor", "limit") and value})

    def page[R: Model](
        self, rows: QuerySet[R], order: str, shape: Callable[[list[R]], Sequence[BaseModel]]
    ) -> Response:
        cursor = Cursor()
        cursor.ordering = (order, "pk")  # rows made in one instant need a fixed order too
        try:
            found = cursor.paginate_queryset(rows, self.request) or []
        except (NotFound, ValidationError, ValueError, OverflowError):
            raise Invalid.at("cursor", UNKNOWN_CURSOR) from None
        shaped = shape(found)
        if settings.PUBLIC_URL:
            cursor.base_url = settings.PUBLIC_URL + self.request.get_full_path()
        return Response({"results": [row.model_dump(mode="json") for row in shaped], "next": cursor.get_next_link()})

    def content(self) -> bytes:
        try:
            return self.request.body
        except RequestDataTooBig:
            raise too_large() from None


def reply(shape: BaseModel, status: int = 200) -> Response:
    return Response(shape.model_dump(mode="json"), status=status)


def lists(shape: type[BaseModel], filters: type[BaseModel] | None = None) -> Callable[[Any], Any]:
    """Describes a paged list in the OpenAPI document."""
    results: Any = (GenericAlias(list, shape), ...)
    page = create_model(
        f"{shape.__name__}Page", __config__=ConfigDict(defer_build=True), results=results, next=(str | None, ...)
    )
    return extend_schema(
        responses=page,
        parameters=[OpenApiParameter("limit", int), OpenApiParameter("cursor")],
        filters=filters,
        operation_id=f"list_{shape.__name__.removesuffix('Shape').lower()}",
    )
