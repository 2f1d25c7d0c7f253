from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest


class SignInRules(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False  # sign-up is by invitation

    def add_message(self, *args: object, **kwargs: object) -> None:
        """Landing in the workspace says well enough that signing in worked."""
