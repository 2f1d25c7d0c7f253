"""Django's sessions and accounts, read by queries that are written once. Every page and region begins with both."""

from datetime import datetime
from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from workspace.models import User
from workspace.precompiled import prepared


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        key = self.session_key or ""
        for stored in _sessions(key, timezone.now()) if key.isascii() and key.isalnum() else ():
            return self.decode(stored)
        self._session_key = None
        return {}


class Accounts(AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return next((user for user in _users(user_id) if self.user_can_authenticate(user)), None)


@prepared
def _sessions(key: str, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)


@prepared
def _users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)
