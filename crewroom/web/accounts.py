"""Getting in: by password, by a link from the terminal, or by invitation."""

from typing import cast

from allauth.account.views import LoginView
from django.contrib import auth, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crewroom.actions import audit
from crewroom.actions.credentials import SPENT_LINK, recheck_sockets_of, use_sign_in_link
from crewroom.actions.invitations import accept_invitation, invitation_behind
from crewroom.actions.workspaces import create_workspace
from crewroom.web.pages import go, posted, public, signed_in
from workspace.errors import Forbidden, NotFound
from workspace.forms import NewAccount, NewWorkspace
from workspace.models import Audited, Member, SignInLink, User

CAME_BY_LINK = "came_by_link"  # such a session may set a password without the old one


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: object) -> dict[str, object]:
        return super().get_context_data(**kwargs) | {"no_account_yet": not User.objects.exists()}


@transaction.atomic
def sign_in_as(request: HttpRequest, user: User, *, using: str) -> None:
    audit.record_of_account(user, Audited.SIGNED_IN, using=using)
    auth.login(request, user, backend="crewroom.web.sessions.Accounts")


@signed_in("GET")
def home(request: HttpRequest) -> HttpResponse:
    memberships = Member.objects.current().filter(user=request.user.pk or 0).order_by("created_at")
    member = memberships.filter(workspace__slug=request.COOKIES.get("crewroom_workspace", "")).first()
    if member := member or memberships.first():
        return go(request, "issues", member.workspace.slug)
    return render(request, "accounts/no_workspace.html")


@public("GET", "POST")
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link doesn't use it up, since chat programs open links to preview them."""
    if request.method == "GET":
        link = SignInLink.objects.opened_by(secret).exclude(user=None).first()
        if link is None:
            raise NotFound(f"{SPENT_LINK} Sign in with your password, or run `crewroom admin sign-in-link`.")
        return render(request, "accounts/by_link.html", {"account": link.user})
    user = use_sign_in_link(secret)
    sign_in_as(request, user, using="a link")
    request.session[CAME_BY_LINK] = True
    if not user.has_usable_password():
        messages.info(request, "Set a password under Settings, so that you can sign in again.")
    return go(request, "home")


@public("POST")
def sign_out(request: HttpRequest) -> HttpResponse:
    user = request.user
    with transaction.atomic():
        auth.logout(request)
        if isinstance(user, User):
            audit.record_of_account(user, Audited.SIGNED_OUT)
            recheck_sockets_of(user)
    return go(request, "account_login")


@public("GET", "POST")
def join(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method == "GET":
        return render(request, "accounts/join.html", {"invitation": invitation_behind(secret)})
    account = request.user if isinstance(request.user, User) else posted(request, NewAccount)
    member = accept_invitation(secret=secret, account=account)
    if not request.user.is_authenticated:
        sign_in_as(request, member.user, using="an invitation")
    return go(request, "issues", member.workspace.slug)


@signed_in("GET", "POST")
def new_workspace(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    # A workspace's owner can invite anyone, so this is for those who can already.
    if not any(member.is_admin for member in user.memberships.current()):
        raise Forbidden("Only an owner or admin of a workspace can make another.")
    if request.method == "GET":
        return render(request, "accounts/new_workspace.html")
    return go(request, "welcome", create_workspace(user=user, new=posted(request, NewWorkspace)).workspace.slug)
