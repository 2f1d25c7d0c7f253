"""What a person's API token may do. A scope only narrows: their role and each agent's Access still hold."""

from collections.abc import Iterable

from django.db import models


class Scope(models.TextChoices):
    READ = "read", "Read"
    WRITE = "issues:write", "Write issues"
    RUN = "agents:run", "Run agents"
    MANAGE = "agents:manage", "Manage agents"
    PAIR = "daemons:pair", "Pair a computer"
    ADMIN = "admin", "Administer"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


type Scopes = frozenset[Scope]

EVERY_SCOPE: Scopes = frozenset(Scope)

_MEANINGS = {
    Scope.READ: "See what you see: issues, agents, runs, and your own chats and inbox.",
    Scope.WRITE: "Change issues, comments, projects and labels. Starts no agent. Includes Read.",
    Scope.RUN: "Start, answer and stop runs, which can cost money. Includes Write issues.",
    Scope.MANAGE: "Make and edit agents, teams and skills. Includes Read.",
    Scope.PAIR: "Connect a computer as your runtime. It stays paired after the token ends.",
    Scope.ADMIN: "Members, models, budget, audit log and exports, as far as your role allows. Includes Read.",
}
# A write answers with what it changed. And a run writes issues, so whoever starts one can.
_INCLUDED = {
    Scope.WRITE: [Scope.READ],
    Scope.RUN: [Scope.READ, Scope.WRITE],
    Scope.MANAGE: [Scope.READ],
    Scope.ADMIN: [Scope.READ],
}


def with_included(chosen: Iterable[Scope]) -> Scopes:
    return frozenset(each for scope in chosen for each in (scope, *_INCLUDED.get(scope, ())))


def in_order(scopes: Scopes) -> list[Scope]:
    return [scope for scope in Scope if scope in scopes]
