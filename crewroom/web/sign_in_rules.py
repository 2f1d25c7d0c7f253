"""The one way to a session. A password, a link, an invitation and single sign-on all pass allauth's stages here."""

import time
from typing import Any, NotRequired, TypedDict

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import LoginStage
from allauth.account.utils import perform_login
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from crewroom.actions import audit
from crewroom.actions.credentials import NO_PASSWORDS, note_failed_sign_in
from crewroom.actions.two_factor import has_two_factor
from workspace.models import Audited, User

CAME_BY_LINK = "came_by_link"  # such a session may set a password without the old one
PROVED_AT = "proved_at"  # when the person last showed who they are


class Way(TypedDict):
    """How someone is signing in. It waits in the session while they are asked for a code."""

    using: str
    proved_at: NotRequired[float]  # if not just now
    may_set_password: NotRequired[bool]
    second_factor: NotRequired[str]


def sign_in_as(request: HttpRequest, user: User, way: Way, *, then: str) -> HttpResponse:
    return followed(request, perform_login(request, user, redirect_url=then, signal_kwargs={"way": way}))


def followed(request: HttpRequest, to: HttpResponse) -> HttpResponse:
    """One of allauth's redirects, for a form that htmx may have sent."""
    return HttpResponseClientRedirect(to["Location"]) if request.headers.get("HX-Request") else to


def way_in(signal_kwargs: dict[str, Any] | None) -> Way:
    """allauth's own form names none."""
    return (signal_kwargs or {}).get("way") or Way(using="a password")


class CodeStage(LoginStage):
    """In place of allauth's, which imports WebAuthn's libraries."""

    key = urlname = "sign_in_code"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        return redirect(self.urlname) if has_two_factor(self.login.user) else None, True

    def is_resumable(self, request: HttpRequest) -> bool:
        return False  # going back shows the sign-in page


class SignInRules(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": "Too many wrong passwords: an account can have 5 in 5 minutes. Wait, and try again."
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False  # sign-up is by invitation

    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.{CodeStage.__name__}"]

    def pre_authenticate(self, request: HttpRequest, **credentials: str) -> None:
        if not settings.PASSWORDS:
            raise ValidationError(NO_PASSWORDS)
        super().pre_authenticate(request, **credentials)

    @transaction.atomic
    def post_login(self, request: HttpRequest, user: User, **login: Any) -> HttpResponse:
        way = way_in(login["signal_kwargs"])
        audit.record_of_account(user, Audited.SIGNED_IN, using=way["using"], second_factor=way.get("second_factor"))
        request.session[PROVED_AT] = way.get("proved_at", time.time())
        request.session[CAME_BY_LINK] = way.get("may_set_password", False)
        return super().post_login(request, user, **login)

    def authentication_failed(self, request: HttpRequest, **credentials: str) -> None:
        note_failed_sign_in(credentials.get("email", ""))

    def add_message(self, *args: object, **kwargs: object) -> None:
        """Landing in the workspace says well enough that signing in worked."""
