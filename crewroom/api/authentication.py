from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from crewroom.actions.bearers import authenticate, bearer_in
from crewroom.api.rate_limits import count_token_request
from workspace.models import User
from workspace.principal import Principal


def principal_behind(authorization: str) -> Principal:
    token = bearer_in(authorization)
    principal = authenticate(token)
    count_token_request(token)
    return principal


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Principal]:
        principal = principal_behind(request.headers.get("Authorization", ""))
        return principal.member.user, principal
