"""The one place that writes object permissions: from an agent's Access, and from a runtime's sharing."""

from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm

from agents.config import Access
from agents.models import (
    Agent,
    AgentGroupPermission,
    AgentUserPermission,
    Runtime,
    RuntimeGroupPermission,
    RuntimeUserPermission,
)
from workspace.models import Member, User

SEE_AND_RUN = ("view_agent", "run_agent")
SEE_AND_CHANGE = ("view_agent", "change_agent")


def write_agent_permissions(agent: Agent) -> None:
    AgentUserPermission.objects.filter(content_object=agent).delete()
    AgentGroupPermission.objects.filter(content_object=agent).delete()
    config, workspace = agent.config, agent.workspace
    _grant(workspace.admins, SEE_AND_CHANGE, agent)
    if config.access == Access.WORKSPACE:
        _grant(workspace.everyone, SEE_AND_RUN, agent)
    chosen = config.allowed_members if config.access == Access.SPECIFIC else []
    for member in workspace.members.current().filter(pk__in=[agent.owner_id, *chosen]):
        _grant(member.user, (*SEE_AND_RUN, "change_agent") if member.pk == agent.owner_id else SEE_AND_RUN, agent)


def write_runtime_permissions(runtime: Runtime) -> None:
    RuntimeUserPermission.objects.filter(content_object=runtime).delete()
    RuntimeGroupPermission.objects.filter(content_object=runtime).delete()
    if runtime.daemon and not runtime.daemon.token_digest:
        return
    holder = runtime.daemon.owner.user if runtime.daemon and not runtime.shared else runtime.workspace.everyone
    _grant(holder, ("use_runtime",), runtime)


def write_member_groups(member: Member) -> None:
    workspace = member.workspace
    member.user.groups.remove(workspace.everyone, workspace.admins)
    if member.removed_at is None:
        member.user.groups.add(workspace.everyone, *([workspace.admins] if member.is_admin else []))


def _grant(holder: User | Group, permissions: tuple[str, ...], target: Agent | Runtime) -> None:
    for permission in permissions:
        assign_perm(permission, holder, target)
