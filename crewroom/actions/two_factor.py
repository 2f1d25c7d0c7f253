"""A second factor: an authenticator app's codes, and recovery codes. allauth stores and computes both.

allauth remembers used and wrong codes in the cache, which a restart empties. Here they are in the app's row.
Its `Authenticator.wrap` is avoided, since that imports WebAuthn's libraries.
"""

import math
import time
from dataclasses import dataclass
from datetime import datetime

from allauth.core.internal.cryptokit import compare_user_code
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal import auth as totp
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from crewroom.actions import audit, events
from crewroom.actions.credentials import lock_account, sign_out_elsewhere
from crewroom.actions.writing import acting
from workspace import encryption
from workspace.errors import Conflict, Forbidden, Invalid, NotFound, Problem
from workspace.models import Audited, Member, Role, User, Workspace
from workspace.precompiled import prepared
from workspace.principal import Principal
from workspace.text import counted

APP, RECOVERY = Authenticator.Type.TOTP, Authenticator.Type.RECOVERY_CODES
WRONG_CODES = ((30, 86400, "a day"), (5, 300, "5 minutes"))  # how many, in how many seconds
_WRONG = "This code is wrong, or was used already."


class Sealing(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt(encrypted_text)


class TooManyCodes(Problem):
    code = "rate_limited"
    status = 429


@dataclass(frozen=True)
class TwoFactor:
    since: datetime
    recovery_codes_left: int


def has_two_factor(user: User) -> bool:
    return bool(_apps_of(user.pk))


def is_shut_out(member: Member) -> bool:
    """Any session of an account with a second factor has passed it, since turning it on ends the others."""
    return member.workspace.requires_two_factor and not _apps_of(member.user_id)


def two_factor_of(user: User) -> TwoFactor | None:
    rows = {row.type: row for row in Authenticator.objects.filter(user=user)}
    if APP not in rows:
        return None
    used = rows[RECOVERY].data["used_mask"].bit_count()
    return TwoFactor(rows[APP].created_at, settings.MFA_RECOVERY_CODE_COUNT - used)


def accounts_with_two_factor(by: Principal) -> set[int]:
    """For admins only: the rest needn't know whose account is the easier to break into."""
    apps = Authenticator.objects.filter(type=APP, user__memberships__workspace=by.workspace_id)
    return set(apps.values_list("user", flat=True)) if by.member.is_admin else set()


@transaction.atomic
def turn_on(*, user: User, secret: str, code: str) -> list[str]:
    """Also moves it to another app. Returns the recovery codes. The caller has had the person prove who they are."""
    lock_account(user)
    if (step := _step_of(secret, code, after=0)) is None:
        raise Invalid.at("code", "This is not the code that the app shows now. Check that its clock is right.")
    was_on = Authenticator.objects.filter(user=user).delete()[0]
    app = totp.TOTP.activate(user, secret).instance
    app.data["last_step"] = step
    app.save()
    audit.record_of_account(user, Audited.TWO_FACTOR_MOVED if was_on else Audited.TWO_FACTOR_ON)
    _changed(user)
    return _new_recovery_codes(user)


@transaction.atomic
def turn_off(*, user: User) -> None:
    lock_account(user)
    if member := user.memberships.current().filter(workspace__requires_two_factor=True).first():
        raise Conflict(f"{member.workspace.name} requires two-factor sign-in. You can move it to another app.")
    if Authenticator.objects.filter(user=user).delete()[0]:
        audit.record_of_account(user, Audited.TWO_FACTOR_OFF)
        _changed(user)


@transaction.atomic
def reset(*, user: User) -> None:
    """For whoever runs the server. Every browser is signed out: one may be on the phone that was lost."""
    lock_account(user)
    if not Authenticator.objects.filter(user=user).delete()[0]:
        raise NotFound(f"{user.email} has no two-factor sign-in to reset.")
    for member in user.memberships.current():
        audit.record_of_server(member.workspace_id, Audited.TWO_FACTOR_RESET, member.actor.name, member.pk)
    _changed(user)


@transaction.atomic
def renew_recovery_codes(*, user: User) -> list[str]:
    lock_account(user)
    Authenticator.objects.filter(user=_app_of(user).user_id, type=RECOVERY).delete()
    audit.record_of_account(user, Audited.RECOVERY_CODES_MADE)
    return _new_recovery_codes(user)


def use_code(*, user: User, code: str) -> Authenticator.Type:
    """Returns which kind it was. Each works once."""
    with transaction.atomic():
        lock_account(user)
        app, now = _app_of(user), time.time()
        wrong_at = [at for at in app.data.get("wrong_at", []) if at > now - WRONG_CODES[0][1]]
        _require_tries_left(wrong_at, now)
        kind = None
        if step := _step_of(encryption.decrypt(app.data["secret"]), code, after=app.data["last_step"]):
            kind, app.data["last_step"] = APP, step
        elif RecoveryCodes(Authenticator.objects.get(user=user, type=RECOVERY)).validate_code(code):
            kind = RECOVERY
            audit.record_of_account(user, Audited.RECOVERY_CODE_USED)
        else:
            wrong_at.append(now)  # a right one clears none, or the owner's own sign-ins would give a guesser more
            audit.record_of_account(user, Audited.WRONG_CODE)
        app.data["wrong_at"] = wrong_at
        app.save(update_fields=["data"])
    if kind is None:
        raise Invalid.at("code", _WRONG)  # after the commit, so that it counts
    return kind


def require_two_factor(*, by: Principal, required: bool) -> None:
    with acting(by):
        if not (by.is_person and by.signed_in and by.member.role == Role.OWNER):
            raise Forbidden("Only a signed-in owner can change whether two-factor sign-in is required.")
        if required and not has_two_factor(by.member.user):
            raise Conflict("Turn on two-factor sign-in for yourself first, under Profile.")
        unlike = Workspace.objects.filter(pk=by.workspace_id).exclude(requires_two_factor=required)
        if unlike.update(requires_two_factor=required):
            audit.record(by, Audited.TWO_FACTOR_REQUIRED if required else Audited.TWO_FACTOR_OPTIONAL)
            events.rights_changed(by.workspace_id)
            events.announce(by.workspace_id, "members")


def _require_tries_left(wrong_at: list[float], now: float) -> None:
    for most, seconds, span in WRONG_CODES:
        if len(wrong_at) >= most and (left := wrong_at[-most] + seconds - now) > 0:
            wait = counted(math.ceil(left / 3600), "hour") if left > 3600 else counted(math.ceil(left / 60), "minute")
            raise TooManyCodes(f"Too many wrong codes: an account can have {most} in {span}. Try again in {wait}.")


def _step_of(secret: str, code: str, *, after: int) -> int | None:
    """The half minute that the code is for, if that is about now and later than the last one used."""
    for step in totp.yield_hotp_counters_from_time():
        expected = totp.format_hotp_value(totp.hotp_value(secret, step))
        if step > after and compare_user_code(actual=code, expected=expected):
            return step
    return None


def _new_recovery_codes(user: User) -> list[str]:
    return [f"{code[:4]}-{code[4:8]}-{code[8:]}" for code in RecoveryCodes.activate(user).generate_codes()]


def _app_of(user: User) -> Authenticator:
    if not (app := Authenticator.objects.filter(user=user, type=APP).first()):
        raise Conflict("Two-factor sign-in is off for this account. Reload the page.")
    return app


def _changed(user: User) -> None:
    sign_out_elsewhere(user)
    for workspace_id in user.memberships.current().values_list("workspace", flat=True):
        events.announce(workspace_id, "members")


@prepared
def _apps_of(user_id: int) -> QuerySet[Authenticator, int]:
    return Authenticator.objects.filter(user=user_id, type=APP.value).values_list("pk", flat=True)
