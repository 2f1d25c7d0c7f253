from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from runs.models import Run
from runs.principal import RunPrincipal
from workspace.errors import Forbidden, Unauthenticated
from workspace.models import Member, Workspace
from workspace.principal import Principal


@contextmanager
def writing(workspace_id: UUID) -> Iterator[None]:
    """A transaction in which no other action writes to this workspace.

    SQLite has one writer anyway. The lock gives PostgreSQL the same guarantee, so that a rule checked here
    (Access, archived, a free slot, a chain's count) still holds at commit, and no two actions can deadlock.
    Read again, inside, whatever the action decides on.
    """
    with transaction.atomic():
        Workspace.objects.select_for_update(no_key=True).values("pk").get(pk=workspace_id)
        yield


@contextmanager
def acting(by: Principal) -> Iterator[None]:
    """`writing`, for someone who may have been removed, demoted or stopped since their request came in."""
    with writing(by.workspace_id):
        role = Member.objects.filter(pk=by.member.pk, removed_at=None).values_list("role", flat=True).first()
        if role is None:
            raise Unauthenticated("You are no longer a member of this workspace.")
        by.member.role = role
        if isinstance(by, RunPrincipal) and not Run.objects.under_way().filter(pk=by.run.pk).update(used_token=True):
            raise Unauthenticated("This token's run has ended.")
        yield


def require_person(by: Principal, to: str) -> None:
    if not by.is_person:
        raise Forbidden(f"Only a person can {to}.")


def require_admin(by: Principal, to: str) -> None:
    if not (by.is_person and by.member.is_admin):
        raise Forbidden(f"Only a workspace owner or admin can {to}.")
