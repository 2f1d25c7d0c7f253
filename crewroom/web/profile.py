"""A person's own settings: name, mail and password."""

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from crewroom.actions import credentials
from crewroom.actions.mail import set_wants_mail
from crewroom.actions.members import rename_member
from crewroom.web.accounts import CAME_BY_LINK
from crewroom.web.pages import done, go, in_workspace, posted, show
from workspace.errors import Invalid
from workspace.forms import Named, Password
from workspace.inputs import Input
from workspace.principal import Principal


class PasswordChange(Input):
    password: Password
    old_password: Password = ""


@in_workspace("GET", "POST")
def profile(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "GET":
        return show(
            request,
            by,
            "settings/profile.html",
            asks_old_password=_asks_old_password(request, by),
            sends_mail=bool(settings.MAILERS),
        )
    rename_member(by=by, new=posted(request, Named))
    messages.info(request, "Saved.")
    return go(request, "profile", by.member.workspace.slug)


@in_workspace("POST")
def mail(request: HttpRequest, by: Principal) -> HttpResponse:
    set_wants_mail(by=by, wanted="wanted" in request.POST)
    return done(toast="Saved.")


@in_workspace("POST")
def password(request: HttpRequest, by: Principal) -> HttpResponse:
    user, change = by.member.user, posted(request, PasswordChange)
    try:
        # Through allauth, so that guesses here count against the same limit as at sign-in.
        if _asks_old_password(request, by) and not get_adapter().authenticate(
            request, email=user.email, password=change.old_password
        ):
            raise Invalid.at("old_password", "This is not your current password.")
    except ValidationError as error:
        raise Invalid.at("old_password", " ".join(error.messages)) from None
    credentials.change_password(user=user, password=change.password)
    request.user = user
    update_session_auth_hash(request, user)
    request.session.pop(CAME_BY_LINK, None)
    messages.info(request, "Your password is set, and other browsers are signed out.")
    return go(request, "profile", by.member.workspace.slug)


def _asks_old_password(request: HttpRequest, by: Principal) -> bool:
    return by.member.user.has_usable_password() and not request.session.get(CAME_BY_LINK)
