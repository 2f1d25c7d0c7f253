from allauth.account.adapter import DefaultAccountAdapter
from django.db import transaction
from django.http import HttpRequest

from crewroom.actions import audit
from crewroom.actions.credentials import note_failed_sign_in
from workspace.models import Audited, User


class SignInRules(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": "Too many wrong passwords: an account can have 5 in 5 minutes. Wait, and try again."
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False  # sign-up is by invitation

    @transaction.atomic
    def login(self, request: HttpRequest, user: User) -> None:
        audit.record_of_account(user, Audited.SIGNED_IN, using="a password")
        super().login(request, user)

    def authentication_failed(self, request: HttpRequest, **credentials: str) -> None:
        note_failed_sign_in(credentials.get("email", ""))

    def add_message(self, *args: object, **kwargs: object) -> None:
        """Landing in the workspace says well enough that signing in worked."""
