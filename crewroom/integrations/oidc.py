"""The operator's OpenID Connect provider, through allauth. Import it on first use: it loads `requests`.

allauth keeps the state, makes the PKCE challenge and redeems the code. It sends no nonce, skips the ID token's
signature and doesn't compare the user info's subject with the token's, so those are done here.
"""

import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote_plus

import jwt
import requests
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.http import HttpRequest
from django.urls import reverse

from crewroom.sign_on_settings import CLIENT_ID, CLIENT_SECRET, ISSUER, SignOn, is_private_line
from workspace.errors import Forbidden, Invalid, Problem
from workspace.identity import Identity

LEEWAY_SECONDS = 60  # between the two clocks
# With any max_age a provider must say when the person last proved who they are. This one never makes it ask again.
ANY_AGE_SECONDS = 365 * 86400
ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")

logger = logging.getLogger(__name__)


class ProviderFault(Problem):
    code = "provider_fault"
    status = 424  # not a 502, which a proxy would replace with a page of its own, or take for this server's failure


@dataclass(frozen=True)
class Answer:
    identity: Identity
    errand: dict[str, Any]  # as it was given to `begin`


def redirect_uri() -> str:
    return settings.BASE_URL + reverse("sign_on_callback")


def begin(request: HttpRequest, sign_on: SignOn, errand: dict[str, Any], *, afresh: bool) -> str:
    """Returns where to send the browser. `afresh` has the provider ask who it is, even if it knows."""
    provider, nonce = _Provider(request, sign_on), secrets.token_urlsafe(24)
    with _talking_to(sign_on):
        own = dict(parse_qsl(provider.adapter.openid_config["authorization_endpoint"].partition("?")[2]))
        asked = {"nonce": nonce} | ({"prompt": "login", "max_age": 0} if afresh else {"max_age": ANY_AGE_SECONDS})
        return provider.redirect(request, "login", data=errand, auth_params=own | asked, nonce=nonce).url


def finish(request: HttpRequest, sign_on: SignOn) -> Answer:
    provider = _Provider(request, sign_on)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise Invalid("This sign-in has expired, was used already or began in another browser. Start again.") from None
    if (error := request.GET.get("error")) == "access_denied":
        raise Forbidden(f"Signing in with {sign_on.label} was cancelled or refused there.")
    with _talking_to(sign_on):
        if error or not request.GET.get("code"):
            raise _Unusable(f"it answered {_error_code(error or 'no_code')}")
        adapter = provider.adapter
        client = adapter.get_client(request, provider.app)
        tokens = adapter.get_access_token_data(request, provider.app, client, state["pkce_code_verifier"])
        return Answer(Identity.of(adapter.claims_in(tokens, nonce=state["nonce"])), state["data"])


def check(sign_on: SignOn) -> None:
    """All that can be tried without a person."""
    try:
        _Provider(HttpRequest(), sign_on).adapter.signing_keys()
    except _FAULTS as error:
        raise ProviderFault(f"The provider at {sign_on.issuer} can't be used: {_cause_of(error)}.") from None


class _Unusable(Exception):
    """Its message holds no secret and no stranger's text, so anyone may be shown it."""


# The last four come of JSON that has another shape than it should.
_FAULTS = (_Unusable, OAuth2Error, jwt.PyJWTError, OSError, ValueError, LookupError, TypeError, OverflowError)


@contextmanager
def _talking_to(sign_on: SignOn) -> Iterator[None]:
    if not connection.in_atomic_block:
        connection.close()  # or a few people waiting for a silent provider would hold the whole pool
    try:
        yield
    except _FAULTS as error:
        logger.warning("Single sign-on failed: %s (%s)", cause := _cause_of(error), type(error).__name__)
        raise ProviderFault(
            f"Signing in with {sign_on.label} failed: {cause}. Try again, or tell whoever runs this server."
        ) from None


def _cause_of(error: Exception) -> str:
    match error:
        case _Unusable():
            return str(error)
        case requests.exceptions.SSLError():
            return "its certificate isn't trusted"
        case requests.Timeout():
            return "it didn't answer in time"
        case requests.ConnectionError():
            return "it can't be reached"
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"it answered with the status {status}"
        case OAuth2Error() if "invalid_client" in str(error):
            return f"it doesn't accept {CLIENT_ID} and {CLIENT_SECRET}"
        case OAuth2Error():
            return "it gave no token for its code"
        case jwt.ExpiredSignatureError() | jwt.ImmatureSignatureError():
            return "its ID token isn't valid at this time, so one of the two clocks may be wrong"
        case jwt.PyJWTError():
            return "its ID token is not valid"
    return "its answer can't be read"


def _error_code(text: str) -> str:
    return f"`{text}`" if re.fullmatch(r"[a-z_]{1,40}", text) else "with an error"


class _Provider(OpenIDConnectProvider):
    pkce_enabled_default = True

    def __init__(self, request: HttpRequest, sign_on: SignOn) -> None:
        app = SocialApp(provider=self.id, name=sign_on.label, client_id=sign_on.client_id, secret=sign_on.client_secret)
        super().__init__(request, app=app)
        self.adapter = _Adapter(request, sign_on)

    def get_oauth2_adapter(self, request: HttpRequest) -> "_Adapter":
        return self.adapter


class _Adapter(OpenIDConnectOAuth2Adapter):
    def __init__(self, request: HttpRequest, sign_on: SignOn) -> None:
        super().__init__(request, _Provider.id)
        self.sign_on = sign_on

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        config = _fetch(f"{self.sign_on.issuer.rstrip('/')}/.well-known/openid-configuration")
        if str(config.get("issuer")).rstrip("/") != self.sign_on.issuer.rstrip("/"):
            raise _Unusable(f"it names another issuer than {ISSUER}")
        for name in (*_ENDPOINTS, *config.keys() & {"userinfo_endpoint"}):
            if not is_private_line(str(config.get(name))):
                raise _Unusable(f"its `{name}` is not an HTTPS address")
        return config

    @property
    def authorize_url(self) -> str:
        return self.openid_config["authorization_endpoint"].partition("?")[0]  # allauth adds a ? of its own

    @property
    def basic_auth(self) -> bool:
        """It is what a client is registered with unless someone chose otherwise."""
        methods = self.openid_config.get("token_endpoint_auth_methods_supported")
        return not methods or "client_secret_basic" in methods

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return redirect_uri()

    def get_access_token_data(self, request: HttpRequest, app: SocialApp, client: Any, verifier: str) -> Any:
        if client.basic_auth:  # RFC 6749, 2.3.1
            client.consumer_key, client.consumer_secret = quote_plus(app.client_id), quote_plus(app.secret)
        return super().get_access_token_data(request, app, client, verifier)

    def claims_in(self, tokens: dict[str, Any], *, nonce: str) -> dict[str, Any]:
        if not isinstance(id_token := tokens.get("id_token"), str):
            raise _Unusable("it sent no ID token")
        claims = self._verified(id_token)
        if claims.get("nonce") != nonce or claims.get("azp", self.sign_on.client_id) != self.sign_on.client_id:
            raise _Unusable("its ID token was made for another sign-in")
        if {"email", "email_verified", "name"} <= claims.keys() or "userinfo_endpoint" not in self.openid_config:
            return claims
        more = _fetch(self.profile_url, Authorization=f"Bearer {tokens['access_token']}")
        if more.get("sub") != claims["sub"]:
            raise _Unusable("its user info is of another person than its ID token")
        # An address and whether it is verified come from one source, or one's word would vouch for the other's.
        source = more if "email" in more and not {"email", "email_verified"} <= claims.keys() else claims
        address = {name: source.get(name) for name in ("email", "email_verified")}
        return {name: more.get(name) for name in ("name", "preferred_username")} | claims | address

    def signing_keys(self) -> list[dict[str, Any]]:
        published = _fetch(self.openid_config["jwks_uri"])["keys"]
        if not (keys := [key for key in map(dict, published) if key.get("use", "sig") == "sig"]):
            raise _Unusable("it publishes no signing key")
        return keys

    def _verified(self, id_token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(id_token)
        if header.get("alg") not in ALGORITHMS:
            raise _Unusable("its ID token isn't signed with a public key, as by RS256")
        keys = [key for key in self.signing_keys() if header.get("kid") in (None, key.get("kid"))]
        if not keys:
            raise _Unusable("its ID token is signed with a key that it doesn't publish")
        return jwt.decode(
            id_token,
            jwt.PyJWK(keys[0], keys[0].get("alg", header["alg"])),
            algorithms=ALGORITHMS,
            issuer=self.openid_config["issuer"],
            audience=self.sign_on.client_id,
            leeway=LEEWAY_SECONDS,
            options={"require": ["iss", "sub", "aud", "exp", "iat"]},
        )


def _fetch(url: str, **headers: str) -> dict[str, Any]:
    with get_adapter().get_requests_session() as session:
        response = session.get(url, headers=headers, allow_redirects=False)  # one could lead off HTTPS
    if response.status_code != 200:
        raise requests.HTTPError(response=response)
    return dict(response.json())
