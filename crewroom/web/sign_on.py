"""Single sign-on: to the provider and back, in order to sign in, to connect an account, or to prove who one is."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse

from crewroom.actions import sign_on
from crewroom.actions.invitations import invitation_behind
from crewroom.actions.two_factor import has_two_factor
from crewroom.web.pages import go, public
from crewroom.web.proof import is_recent, next_in, note_proof, proved, stay_signed_in
from crewroom.web.sign_in_rules import Way, sign_in_as
from workspace.encryption import decrypt, encrypt
from workspace.errors import Forbidden, Invalid, Problem, TooFast
from workspace.identity import Identity
from workspace.models import User

SIGN_IN, CONNECT, CONFIRM = "sign_in", "connect", "confirm"


def _plainly(view: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    @wraps(view)
    def answer(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except Problem as problem:
            return render(request, "accounts/sign_on_failed.html", {"message": problem.message}, status=problem.status)

    return answer


@public("POST")
@_plainly
def start(request: HttpRequest) -> HttpResponse:
    if request.POST.get("do") == CONFIRM and request.user.is_authenticated:
        return _to_provider(request, CONFIRM)
    if secret := request.POST.get("invitation", ""):
        invitation_behind(secret)
    return _to_provider(request, SIGN_IN, invitation=secret and encrypt(secret))  # sessions are in the database


@public("GET")
@_plainly
def callback(request: HttpRequest) -> HttpResponse:
    provider = sign_on.provider()

    from crewroom.integrations import oidc

    answer = oidc.finish(request, provider)
    identity, errand, user = answer.identity, answer.errand, request.user
    if errand["do"] == SIGN_IN:
        return _sign_in(request, identity, errand)
    if not isinstance(user, User) or user.pk != errand["user"]:
        raise Forbidden("You were signed out meanwhile. Sign in, and start again.")
    if errand["do"] == CONNECT:
        sign_on.connect(user=user, identity=identity)
        messages.info(request, f"You can now sign in with {provider.label}.")
    else:
        _require_proof_of(user, identity)
        note_proof(request)
    return go(request, errand["next"])


@proved("GET", "POST")
def connection(request: HttpRequest, user: User) -> HttpResponse:
    provider = sign_on.provider()
    match request.POST.get("do"):
        case "connect":
            return _to_provider(request, CONNECT)
        case "disconnect":
            sign_on.disconnect(user=user)
            stay_signed_in(request, user)
            messages.info(request, f"You no longer sign in with {provider.label}.")
            return go(request, next_in(request))
    context = {"sign_on": provider, "connection": sign_on.connection_of(user), "next": next_in(request)}
    return render(request, "accounts/connection.html", context)


def _to_provider(request: HttpRequest, purpose: str, **more: str) -> HttpResponse:
    provider = sign_on.provider()
    if request.headers.get("Origin", settings.BASE_URL) != settings.BASE_URL:  # the way back would find no cookie
        raise Invalid(f"Single sign-on works only at {settings.BASE_URL}. Open Crewroom there.")
    if not ratelimit.consume(request, action="login"):
        raise TooFast(60, "120 sign-ins a minute")

    from crewroom.integrations import oidc

    errand = {"do": purpose, "user": request.user.pk, "next": next_in(request), **more}
    address = oidc.begin(request, provider, errand, afresh=purpose != SIGN_IN)
    # Not a redirect: browsers hold each one that follows a form to the policy's form-action, the provider's own too.
    response = render(request, "accounts/to_provider.html", {"sign_on": provider, "address": address})
    response["Refresh"] = f"0; url={address}"
    return response


def _sign_in(request: HttpRequest, identity: Identity, errand: dict[str, Any]) -> HttpResponse:
    secret, then = errand["invitation"] and decrypt(errand["invitation"]), errand["next"]
    user, joined = sign_on.admit(identity, invitation=secret)
    if secret:
        then = reverse("issues", args=[joined.workspace.slug]) if joined else reverse("join", args=[secret])
    # The provider may have let the browser through without asking anything.
    return sign_in_as(request, user, Way(using="single sign-on", proved_at=identity.proved_at or 0), then=then)


def _require_proof_of(user: User, identity: Identity) -> None:
    label, connected = sign_on.provider().label, sign_on.connection_of(user)
    if has_two_factor(user):
        raise Forbidden("Confirm with a code from your authenticator app.")
    if not connected or connected.uid != identity.subject:
        raise Forbidden(f"That account at {label} is not the one that is connected to {user.email}.")
    if identity.proved_at is not None and not is_recent(identity.proved_at):
        raise Forbidden(f"You weren't asked to sign in again at {label}. Sign out there, and try again.")


routes = [
    path("sso", start, name="sign_on"),
    path("sso/callback", callback, name="sign_on_callback"),
    path("account/sso", connection, name="sign_on_connection"),
]
