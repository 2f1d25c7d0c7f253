from django.db.models import Q
from django.utils import timezone

from agents.config import Secrets
from agents.models import Agent
from agents.permissions import write_agent_permissions, write_member_groups
from agents.setup import Setup
from crewroom.actions import audit, events
from crewroom.actions.agent_versions import add_version, follow_versions
from crewroom.actions.agents import hand_over, put_away
from crewroom.actions.automations.pauses import pause_all
from crewroom.actions.batches.controls import halt_bulk_work
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.runtimes import disconnect_for_good
from crewroom.actions.slack.links import cut_off_from_slack
from crewroom.actions.teams.changes import let_go_of
from crewroom.actions.webhooks.states import turn_off_those_of
from crewroom.actions.writing import acting, require_admin, require_person, writing
from workspace.account_forms import Named
from workspace.errors import Conflict, Forbidden
from workspace.models import Actor, Audited, Member, Role, User, Workspace
from workspace.principal import Principal
from workspace.slugs import free_slug


def add_member(*, workspace: Workspace, user: User, role: Role) -> Member:
    """Someone who was removed comes back under the same name, with none of their former rights."""
    with writing(workspace.pk):
        member = Member.objects.filter(workspace=workspace, user=user).first()
        if member is None:
            slug = free_slug(workspace.pk, user.name.partition(" ")[0], user.name)
            actor = Actor.objects.create(workspace=workspace, kind=Actor.Kind.PERSON, name=user.name, slug=slug)
            member = Member(actor=actor, workspace=workspace, user=user)
        elif member.removed_at is None:
            return member
        member.role, member.removed_at = role, None
        _save(member)
        for agent in member.agents.all():
            write_agent_permissions(agent)
        return member


def rename_member(*, by: Principal, new: Named) -> None:
    require_person(by, "change their name")
    with acting(by):
        if new.name != by.actor.name:
            audit.record(by, Audited.MEMBER_RENAMED, new.name, by.actor.pk)
        by.actor.rename(name=new.name, slug=by.actor.slug)
        by.actor.save()
        User.objects.filter(pk=by.member.user_id).update(name=new.name)
        events.announce(by.workspace_id, "members")


def change_role(*, by: Principal, member: Member, role: Role) -> Member:
    with acting(by):
        require_admin(by, "change roles")
        member = _current(member)
        if Role.OWNER in (role, member.role) and by.member.role != Role.OWNER:
            raise Forbidden("Only an owner can make or change another owner.")
        if role == member.role:
            return member
        _require_another_owner(member, "be given another role")
        audit.record(by, Audited.ROLE_CHANGED, member.actor.name, member.pk, role=role, before=member.role)
        member.role = role
        _save(member)
        # An invitation carries its maker's authority, so it can't outlast it.
        invitations = member.invitations.all()
        if role != Role.OWNER:
            (invitations.filter(role=Role.OWNER) if member.is_admin else invitations).delete()
        return member


def remove_member(*, by: Principal, member: Member) -> None:
    """Also how a person leaves. History stays; everything that could still act for them stops."""
    require_person(by, "remove a member")
    with acting(by):
        member = _current(member)
        if member.pk != by.member.pk:
            require_admin(by, "remove a member")
        if member.role == Role.OWNER and by.member.role != Role.OWNER:
            raise Forbidden("Only an owner can remove another owner.")
        _require_another_owner(member, "leave")
        audit.record(by, Audited.MEMBER_REMOVED, member.actor.name, member.pk, role=member.role)
        member.removed_at = timezone.now()
        _save(member)
        for credentials in (member.tokens, member.invitations, member.pairing_codes):
            credentials.all().delete()
        reason = f"{member.actor.name} is no longer in the workspace."
        cut_off_from_slack(by, member, reason)
        halt_bulk_work(Q(person=member), reason)
        let_go_of(member, reason)
        cancel_runs(member.runs.all(), reason)
        pause_all(member.automations.all(), reason)
        for daemon in member.daemons.paired():
            disconnect_for_good(daemon, reason)
        for agent in member.agents.with_details():
            _orphan(agent, by, reason)
        for agent in Agent.objects.filter(agentuserpermission__user=member.user, workspace=by.workspace_id).distinct():
            _drop_from_access(agent, member, by)


def _orphan(agent: Agent, by: Principal, reason: str) -> None:
    if agent.is_built_in:
        heir = Member.objects.visible_to(by).first_owner() or by.member
        setup = Setup(agent.config, Secrets()).executing_as(Setup(agent.accepted_version.config, Secrets()))
        hand_over(agent, to=heir, setup=setup.without_secrets(), author=by.actor)
        audit.record(by, Audited.AGENT_CHANGED, agent.name, agent.pk, owner=heir.actor.name, because=reason)
    else:
        if not (agent.archived_at or agent.is_helper):
            audit.record(by, Audited.AGENT_ARCHIVED, agent.name, agent.pk, because=reason)
        put_away(agent, reason)


def _drop_from_access(agent: Agent, member: Member, by: Principal) -> None:
    """It reads no secret, so that a lost encryption key can't keep someone in the workspace."""
    remaining = [pk for pk in agent.config.allowed_members if pk != member.pk]
    if remaining != agent.config.allowed_members:
        add_version(
            agent,
            Setup(agent.config, Secrets()).with_config(allowed_members=remaining),
            author=by.actor,
            changed=["allowed_members"],
            accepted=not agent.awaits_acceptance,
            still_sealed=agent.latest_version.sealed_secrets,
        )
    follow_versions(agent)


def _current(member: Member) -> Member:
    current = Member.objects.current().filter(pk=member.pk).first()
    if current is None:
        raise Conflict(f"{member.actor.name} is no longer in the workspace.")
    return current


def _require_another_owner(member: Member, to: str) -> None:
    others = member.workspace.members.current().filter(role=Role.OWNER).exclude(pk=member.pk)
    if member.role == Role.OWNER and not others.exists():
        raise Conflict(f"The last owner can't {to}. Make someone else an owner first.")


def _save(member: Member) -> None:
    member.save()
    write_member_groups(member)
    turn_off_those_of(member)
    events.rights_changed(member.workspace_id)
    events.announce(member.workspace_id, "members")
