"""Two-factor sign-in: being asked for a code, setting it up, and requiring it of a workspace.

The account's own pages are outside any workspace, since one that requires it stays shut until they are done.
"""

from contextlib import suppress

from allauth.account.stages import LoginStageController
from allauth.mfa.adapter import get_adapter
from allauth.mfa.totp.internal.auth import generate_totp_secret
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse

from crewroom.actions import two_factor
from crewroom.web.pages import go, in_workspace, posted, public
from crewroom.web.proof import Proof, ask_for_proof, has_proved, next_in, proved, stay_signed_in
from crewroom.web.sign_in_rules import CodeStage, Way, followed, way_in
from workspace.encryption import decrypt, encrypt
from workspace.errors import Conflict
from workspace.models import User
from workspace.principal import Principal
from workspace.text import counted

_NEW_SECRET = "new_totp_secret"


@public("GET", "POST")
def sign_in_code(request: HttpRequest) -> HttpResponse:
    if not (stage := LoginStageController.enter(request, CodeStage.key)):
        if request.method == "POST":
            messages.info(request, "That sign-in has expired. Start again.")
        return go(request, "account_login")
    user = stage.login.user
    if request.method == "GET":
        return render(request, "accounts/code.html", {"account": user})
    kind = two_factor.use_code(user=user, code=posted(request, Proof).required_code())
    before = way_in(stage.login.signal_kwargs)
    way = Way(
        using=before["using"],
        may_set_password=before.get("may_set_password", False),
        second_factor="an app's code" if kind == two_factor.APP else "a recovery code",
    )
    stage.login.signal_kwargs = {"way": way}
    if kind == two_factor.RECOVERY and (now := two_factor.two_factor_of(user)):
        left = counted(now.recovery_codes_left, "recovery code")
        messages.info(request, f"You have {left} left. Make new ones, or move to another app, under Settings.")
    return followed(request, stage.exit())


@proved("GET", "POST")
def set_up(request: HttpRequest, user: User) -> HttpResponse:
    secret = _secret_being_set_up(request)
    if request.method == "POST":
        codes = two_factor.turn_on(user=user, secret=secret, code=posted(request, Proof).required_code())
        del request.session[_NEW_SECRET]
        stay_signed_in(request, user)
        return _show_codes(request, codes)
    members = list(user.memberships.current().order_by("created_at"))
    shut = [member.workspace for member in members if two_factor.is_shut_out(member)]
    context = {
        "key": " ".join(secret[at : at + 4] for at in range(0, len(secret), 4)),
        "app_link": get_adapter().build_totp_url(user, secret),
        "is_on": two_factor.has_two_factor(user),
        "shut": shut,
        "open": [member.workspace for member in members if member.workspace not in shut],
        "next": next_in(request),
    }
    return render(request, "accounts/two_factor_set_up.html", context)


@proved("GET")
def qr_code(request: HttpRequest, user: User) -> HttpResponse:
    link = get_adapter().build_totp_url(user, _secret_being_set_up(request))
    return HttpResponse(get_adapter().build_totp_svg(link), content_type="image/svg+xml")


@proved("GET", "POST")
def manage(request: HttpRequest, user: User) -> HttpResponse:
    if not (now := two_factor.two_factor_of(user)):
        return go(request, "set_up_two_factor", query=f"?{request.GET.urlencode()}")
    match request.POST.get("do"):
        case "renew":
            return _show_codes(request, two_factor.renew_recovery_codes(user=user))
        case "turn_off":
            two_factor.turn_off(user=user)
            stay_signed_in(request, user)
            messages.info(request, "Two-factor sign-in is off.")
            return go(request, next_in(request))
    return render(request, "accounts/two_factor.html", {"two_factor": now, "next": next_in(request)})


@in_workspace("POST")
def require(request: HttpRequest, by: Principal) -> HttpResponse:
    required, back = request.POST.get("required") == "on", reverse("members", args=[by.member.workspace.slug])
    if not (required or has_proved(request)):
        return ask_for_proof(request, then=f"{back}#two-factor")
    two_factor.require_two_factor(by=by, required=required)
    messages.info(request, f"Two-factor sign-in is now {'required' if required else 'optional'}.")
    return go(request, back)


def _secret_being_set_up(request: HttpRequest) -> str:
    """The same until it is confirmed: a phone may reload the page while its owner is in the app."""
    with suppress(KeyError, Conflict):  # the second if the encryption key was rotated meanwhile
        return decrypt(request.session[_NEW_SECRET])
    request.session[_NEW_SECRET] = encrypt(secret := generate_totp_secret())
    return secret


def _show_codes(request: HttpRequest, codes: list[str]) -> HttpResponse:
    part = "#codes" if request.headers.get("HX-Request") else ""
    return render(request, f"accounts/recovery_codes.html{part}", {"codes": codes, "next": next_in(request)})


routes = [path("settings/two-factor", require, name="require_two_factor")]
account_routes = [
    path("two-factor", sign_in_code, name=CodeStage.urlname),
    path("account/two-factor", manage, name="two_factor"),
    path("account/two-factor/new", set_up, name="set_up_two_factor"),
    path("account/two-factor/qr", qr_code, name="two_factor_qr"),
]
