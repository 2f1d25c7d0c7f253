"""What every page shares: who is asking, how a page or one live region of it is rendered, and how a form is answered.

A form is answered with no content. A refusal is JSON that the browser shows at the fields, so nothing typed is lost.
"""

import json
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import RequestDataTooBig
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.template import TemplateDoesNotExist
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.functional import SimpleLazyObject
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from pydantic import BaseModel

from crewroom.actions.resends import Reply, first_reply, once
from crewroom.actions.two_factor import is_shut_out
from crewroom.bodies import too_large
from crewroom.observing.context import note_who
from crewroom.web.frame import Frame
from workspace.dates import zone_called
from workspace.errors import Forbidden, NotFound, Problem, Unauthenticated
from workspace.inputs import parse
from workspace.models import Member
from workspace.precompiled import prepared
from workspace.principal import Principal

type View = Callable[..., HttpResponseBase]
type WorkspaceView = Callable[Concatenate[HttpRequest, Principal, ...], HttpResponseBase]

lazy = SimpleLazyObject  # so that a region's request does only that region's queries


def public(*methods: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, **kwargs)
            except Http404:
                return refuse(request, NotFound("It doesn't exist, or you don't have access to it."))
            except RequestDataTooBig:
                return refuse(request, too_large())
            except Problem as problem:
                return refuse(request, problem)

        return never_cache(require_http_methods(methods)(answer))

    return decorate


def signed_in(*methods: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if request.user.is_authenticated:
                return view(request, **kwargs)
            if _from_a_script(request):
                raise Unauthenticated("You are signed out. Sign in again in another tab, then try once more.")
            return redirect_to_login(request.get_full_path())

        return public(*methods)(answer)

    return decorate


def in_workspace(*methods: str, fetches: bool = False) -> Callable[[WorkspaceView], View]:
    """A view that `fetches` from the network, or asks the checker, calls `at_most_once` itself, afterwards.

    That holds the write lock. A resend reaches no view.
    """

    def decorate(view: WorkspaceView) -> View:
        @wraps(view)
        def answer(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            if not (found := membership(request.user.pk or 0, slug)):
                raise Http404
            if is_shut_out(found[0]):
                return to_two_factor(request, found[0])
            by = Principal.of(found[0], signed_in=True)
            note_who(by.workspace_id, by.actor.pk)
            with timezone.override(zone_called(request.COOKIES.get("crewroom_zone", ""))):  # for "today"
                if fetches:
                    return _first_response(request, by) or view(request, by, **kwargs)
                return at_most_once(request, by, lambda: view(request, by, **kwargs))

        return signed_in(*methods)(answer)

    return decorate


def show(
    request: HttpRequest, by: Principal, template: str, inherited: Mapping[str, str] = {}, /, **context: Any
) -> HttpResponse:
    """The whole template, or only the partials that live regions ask for by their ids. Several come as JSON.

    Django doesn't look for a partial in a template's parent, so `inherited` names the template of each that is there.
    """
    context |= {"by": by, "ws": by.member.workspace.slug, "frame": Frame(by)}
    if not (regions := regions_in(request)):
        return render(request, template, context)
    try:
        drawn = {id: render_to_string(f"{inherited.get(id, template)}#{id}", context, request) for id in regions}
    except TemplateDoesNotExist:
        raise Http404 from None
    return JsonResponse(drawn) if len(drawn) > 1 else HttpResponse(*drawn.values())


def regions_in(request: HttpRequest) -> set[str]:
    return set(request.headers.get("X-Region", "").split())


def is_being_read(request: HttpRequest, region: str) -> bool:
    """Whether someone opens the page, or has it in front of them as this region of it changes."""
    regions = regions_in(request)
    return not regions or (region in regions and bool(request.headers.get("X-Watched")))


def done(*topics: str, toast: str = "", reveal: str = "") -> HttpResponse:
    """The named topics are refreshed at once, without waiting for the socket, which may be down."""
    trigger = {"crewroom:done": {"topics": topics, "toast": toast, "reveal": reveal}}
    return HttpResponse(status=204, headers={"HX-Trigger": json.dumps(trigger)})


def go(request: HttpRequest, to: str, *args: object, query: str = "") -> HttpResponse:
    """To a named page; or, with no arguments, to a path."""
    address = redirect(to, *args).url + query
    return HttpResponseClientRedirect(address) if request.headers.get("HX-Request") else redirect(address)


def refuse(request: HttpRequest, problem: Problem) -> HttpResponse:
    if _from_a_script(request):
        return JsonResponse({"message": problem.message, "fields": problem.fields}, status=problem.status)
    title = "Nothing here" if problem.status == 404 else "That can't be done"
    return render(request, "problem.html", {"title": title, "message": problem.message}, status=problem.status)


def posted[M: BaseModel](request: HttpRequest, model: type[M], **more: object) -> M:
    fields = {name: field for name, field in model.model_fields.items() if name in request.POST}
    given = {
        name: request.POST.getlist(name) if field.default == [] else request.POST[name]
        for name, field in fields.items()
    }
    return parse(model, given | more)


class Window[R]:
    """The first rows of a list, and the size at which to ask for more."""

    def __init__(self, request: HttpRequest, rows: QuerySet[Any, R] | Callable[[int], list[R]], step: int) -> None:
        size = max(number_in(request, "show"), step)
        fetched = rows(size + 1) if callable(rows) else list(rows[: size + 1])
        self.rows = fetched[:size]
        self.more = size + max(step, size) if len(fetched) > size else None


def tab_in(request: HttpRequest, *tabs: str) -> str:
    """The one that the address names, or else the first."""
    return next((tab for tab in tabs if tab == request.GET.get("tab")), tabs[0])


def number_in(request: HttpRequest, name: str) -> int:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


@prepared
def membership(user_id: int, slug: str) -> QuerySet[Member]:
    return Member.objects.current().filter(user=user_id, workspace__slug=slug)


def at_most_once[R: HttpResponseBase](request: HttpRequest, by: Principal, answer: Callable[[], R]) -> R | HttpResponse:
    if (key := _key_of(request)) is None:
        return answer()

    def handle() -> Reply:
        response = answer()
        return Reply(status=response.status_code, body=getattr(response, "text", ""), headers=dict(response.items()))

    return _response(once(by, key=key, path=request.path, content=request.POST.urlencode().encode(), handle=handle))


def _first_response(request: HttpRequest, by: Principal) -> HttpResponse | None:
    if (key := _key_of(request)) is None:
        return None
    first = first_reply(by, key=key, path=request.path, content=request.POST.urlencode().encode())
    return _response(first) if first else None


def _key_of(request: HttpRequest) -> str | None:
    return request.headers.get("Idempotency-Key") if request.method == "POST" else None


def _response(reply: Reply) -> HttpResponse:
    return HttpResponse(reply.body, status=reply.status, headers=reply.headers)


def to_two_factor(request: HttpRequest, member: Member) -> HttpResponse:
    if _from_a_script(request) or request.method != "GET":
        raise Forbidden(f"{member.workspace.name} requires two-factor sign-in. Reload the page to set it up.")
    return go(request, "set_up_two_factor", query=f"?{urlencode({'next': request.get_full_path()})}")


def _from_a_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers or "X-Region" in request.headers
