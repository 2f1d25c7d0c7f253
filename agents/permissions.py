"""The one place that writes object permissions: from an agent's Access, and from a runtime's sharing."""

from django.contrib.auth.models import Permission
from guardian.ctypes import get_content_type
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
from workspace.models import Member

SEE_AND_RUN = ("view_agent", "run_agent")
SEE_AND_CHANGE = ("view_agent", "change_agent")
EVERYTHING = ("view_agent", "run_agent", "change_agent")


def write_agent_permissions(agent: Agent) -> None:
    AgentUserPermission.objects.filter(content_object=agent).delete()
    AgentGroupPermission.objects.filter(content_object=agent).delete()
    if agent.is_helper:
        assign_perm("run_agent", agent.owner.user, agent)
        return
    config, workspace = agent.config, agent.workspace
    to_groups = [(workspace.admins_id, name) for name in SEE_AND_CHANGE]
    if config.access == Access.WORKSPACE:
        to_groups += [(workspace.everyone_id, name) for name in SEE_AND_RUN]
    chosen = config.allowed_members if config.access == Access.SPECIFIC else []
    to_users = [
        (member.user_id, name)
        for member in workspace.members.filter(pk__in=[agent.owner_id, *chosen], removed_at=None)
        for name in (EVERYTHING if member.pk == agent.owner_id else SEE_AND_RUN)
    ]
    # `assign_perm` takes several queries for each row, and an agent can be shared with a thousand people.
    of_agents = Permission.objects.filter(content_type=get_content_type(agent))
    ids = dict(of_agents.values_list("codename", "pk"))
    AgentGroupPermission.objects.bulk_create(
        AgentGroupPermission(content_object=agent, group_id=group, permission_id=ids[name]) for group, name in to_groups
    )
    AgentUserPermission.objects.bulk_create(
        AgentUserPermission(content_object=agent, user_id=user, permission_id=ids[name]) for user, name in to_users
    )


def write_runtime_permissions(runtime: Runtime) -> None:
    RuntimeUserPermission.objects.filter(content_object=runtime).delete()
    RuntimeGroupPermission.objects.filter(content_object=runtime).delete()
    if runtime.daemon and not runtime.daemon.token_digest:
        return
    if runtime.kind == Runtime.Kind.MODEL_API and runtime.state == Runtime.State.MISSING:
        return
    holder = runtime.daemon.owner.user if runtime.daemon and not runtime.shared else runtime.workspace.everyone
    assign_perm("use_runtime", holder, runtime)


def write_member_groups(member: Member) -> None:
    workspace = member.workspace
    member.user.groups.remove(workspace.everyone, workspace.admins)
    if member.removed_at is None:
        member.user.groups.add(workspace.everyone, *([workspace.admins] if member.is_admin else []))
