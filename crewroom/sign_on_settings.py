"""Single sign-on, as the operator sets it in the environment. It imports no Django, since the settings read it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crewroom.daemon.address import is_loopback

ISSUER, CLIENT_ID, CLIENT_SECRET = "CREWROOM_OIDC_ISSUER", "CREWROOM_OIDC_CLIENT_ID", "CREWROOM_OIDC_CLIENT_SECRET"
LABEL, DOMAINS, WORKSPACE = "CREWROOM_OIDC_LABEL", "CREWROOM_OIDC_DOMAINS", "CREWROOM_OIDC_WORKSPACE"
PASSWORDS = "CREWROOM_PASSWORDS"
VARIABLES = (ISSUER, CLIENT_ID, CLIENT_SECRET, LABEL, DOMAINS, WORKSPACE, PASSWORDS)

LONGEST_ISSUER, LONGEST_LABEL = 200, 40  # the first is allauth's column
_ON, _OFF = ("", "on", "true", "yes", "1"), ("off", "false", "no", "0")


@dataclass(frozen=True)
class SignOn:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    label: str = "single sign-on"
    domains: frozenset[str] = frozenset()  # whose verified addresses join `workspace` uninvited
    workspace: str = ""


def sign_on_in(env: Mapping[str, str]) -> SignOn | None:
    given = _given(env)
    if not given[ISSUER]:
        return None
    return SignOn(
        issuer=given[ISSUER],
        client_id=given[CLIENT_ID],
        client_secret=given[CLIENT_SECRET],
        label=given[LABEL] or SignOn.label,
        domains=frozenset(_domains(given)),
        workspace=given[WORKSPACE].lower(),
    )


def passwords_in(env: Mapping[str, str]) -> bool:
    return _given(env)[PASSWORDS].lower() not in _OFF


def faults_in_sign_on(env: Mapping[str, str]) -> dict[str, str]:
    """By variable. No message quotes the issuer or the secret: one may have been pasted in place of the other."""
    given, faults = _given(env), {}
    if in_use := [name for name in VARIABLES if given[name] and name != PASSWORDS]:
        for name in (ISSUER, CLIENT_ID, CLIENT_SECRET):
            if not given[name]:
                faults[name] = f"{name} is not set, but {in_use[0]} is. Single sign-on needs it."
    if given[ISSUER] and (fault := _fault_in_issuer(given[ISSUER])):
        faults[ISSUER] = f"{ISSUER} {fault}"
    if len(given[LABEL]) > LONGEST_LABEL or not given[LABEL].isprintable():
        faults[LABEL] = f"{LABEL} goes on a button, so it takes one line of up to {LONGEST_LABEL} characters."
    if odd := [name for name in _domains(given) if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", name)]:
        faults[DOMAINS] = f"{DOMAINS} takes whole domains, such as example.com,example.org, not {odd[0]}"
    elif given[WORKSPACE] and not _domains(given):
        faults[DOMAINS] = f"{DOMAINS} is not set, but {WORKSPACE} is. List the domains whose people may join it."
    if (given[DOMAINS] or given[WORKSPACE]) and not re.fullmatch(r"[\w-]{1,50}", given[WORKSPACE], re.ASCII):
        faults[WORKSPACE] = f"{WORKSPACE} must name the workspace that those domains join: what follows /w/ in its URL."
    if given[PASSWORDS].lower() not in (*_ON, *_OFF):
        faults[PASSWORDS] = f"{PASSWORDS} should be on or off."
    elif not (passwords_in(env) or in_use):
        faults[PASSWORDS] = f"{PASSWORDS} is off, but {ISSUER} is not set, so no one could sign in."
    return faults


def is_private_line(url: str) -> bool:
    """Whether a secret may be sent there: over HTTPS, or within this computer."""
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not parts.username and re.fullmatch(r"[!-~]+", url)
    except ValueError:
        return False
    return bool(is_plain) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(url)))


def _fault_in_issuer(issuer: str) -> str:
    if not is_private_line(issuer) or "?" in issuer or "#" in issuer:
        return "should look like https://login.example.com/realms/acme. Plain HTTP is only for this computer."
    if "/.well-known/" in issuer:
        return "is the issuer's own address: leave out /.well-known/openid-configuration."
    return f"is longer than {LONGEST_ISSUER} characters." if len(issuer) > LONGEST_ISSUER else ""


def _given(env: Mapping[str, str]) -> dict[str, str]:
    return {name: env.get(name, "").strip() for name in VARIABLES}


def _domains(given: dict[str, str]) -> list[str]:
    return given[DOMAINS].lower().replace(",", " ").split()
