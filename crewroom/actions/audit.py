"""Writing the audit log. Each action calls this inside its own transaction, so an act and its entry stand together.

Details name settings, and give a value only where it can't be a secret.
"""

from typing import Any
from uuid import UUID

from django.db import transaction

from crewroom.observing.context import now_doing
from runs.models import Run
from runs.principal import AutomationPrincipal, RunPrincipal, TeamPrincipal
from workspace.models import Actor, Audited, AuditEntry, User, Workspace
from workspace.principal import Principal
from workspace.text import shorten

How = AuditEntry.How
type Detail = str | float | bool | list[str] | None


def record(by: Principal, kind: Audited, subject: str = "", id: UUID | None = None, /, **details: Detail) -> None:
    run_id = by.run.pk if isinstance(by, RunPrincipal) and not by.run.chat_id else None
    _write(by.workspace_id, kind, by.actor, _how(by), details, subject, subject_id=id, run_id=run_id)


def record_decision(by: Principal, kind: Audited, run: Run, /, **details: Detail) -> None:
    """A chat is its person's alone, so even that something was decided in one isn't recorded."""
    if not run.chat_id:
        about = {"subject_id": run.agent_id, "run_id": run.pk}
        _write(by.workspace_id, kind, by.actor, _how(by), details, run.agent.name, **about)


def record_of_server(
    workspace_id: UUID, kind: Audited, subject: str = "", id: UUID | None = None, /, **details: Detail
) -> None:
    """Of what no member did: the clock, or an operator's command."""
    _write(workspace_id, kind, None, How.SERVER, details, subject, subject_id=id)


@transaction.atomic
def record_of_account(user: User, kind: Audited, /, **details: Detail) -> None:
    """An account opens all of its workspaces, so each is told. None learns of another."""
    for member in user.memberships.current():
        _write(member.workspace_id, kind, member.actor, How.BROWSER, details)


@transaction.atomic
def record_everywhere(kind: Audited, /, **details: Detail) -> None:
    """Of what an operator did to the whole installation. The details must hold nothing of any one workspace."""
    for workspace_id in Workspace.objects.values_list("pk", flat=True):
        record_of_server(workspace_id, kind, **details)


def _how(by: Principal) -> AuditEntry.How:
    if isinstance(by, RunPrincipal | TeamPrincipal):
        return How.RUN
    if isinstance(by, AutomationPrincipal) or now_doing().task:
        return How.SERVER
    if now_doing().by_pairing_code:
        return How.PAIRING_CODE
    return How.BROWSER if by.signed_in else How.TOKEN


def _write(
    workspace_id: UUID,
    kind: Audited,
    actor: Actor | None,
    how: AuditEntry.How,
    details: dict[str, Detail],
    subject: str = "",
    **about: Any,
) -> None:
    assert transaction.get_connection().in_atomic_block, "An entry is written in the transaction of its act."
    now = now_doing()
    if now.command:  # it borrows a member's rights, but that member did nothing
        actor, how = None, How.COMMAND_LINE
    AuditEntry.objects.create(
        workspace_id=workspace_id,
        kind=kind,
        actor=actor,
        actor_name=actor.name if actor else "The operator" if now.command else "Crewroom",
        how=how,
        via=now.command or (now.token_name if how == How.TOKEN else ""),
        address=now.address[:64],
        request_id=now.request_id,
        subject=shorten(subject, 200),
        details={name: value for name, value in details.items() if value not in (None, "", [])},
        **about,
    )
