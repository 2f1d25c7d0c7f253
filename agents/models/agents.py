from collections.abc import Mapping
from functools import cached_property
from typing import Self

from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from agents.availability import Availability
from agents.config import AgentConfig, Secrets
from agents.models.permitted import PermittedQuerySet
from agents.models.runtimes import Runtime
from agents.models.teammates import Teammate
from agents.setup import Setup
from workspace.encryption import decrypt
from workspace.models import Actor, Member, Workspace
from workspace.models.base import OrderedJSONField, Record
from workspace.principal import Principal


class AgentQuerySet(PermittedQuerySet["Agent"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.permitted(principal.member, "view_agent")

    def runnable_by(self, member: Member) -> Self:
        """Those whose Access includes the person, archived or not."""
        return self.directed_by(member).filter(is_helper=False)

    def directed_by(self, member: Member) -> Self:
        """Those whose runs the person may answer: the runnable ones, and their own helpers."""
        return self.permitted(member, "run_agent")

    def watched_by(self, principal: Principal) -> Self:
        """Those whose runs the person may read: the visible ones, and their own helpers."""
        return self.permitted(principal.member, "view_agent", "run_agent")

    def changeable_by(self, principal: Principal) -> Self:
        return self.permitted(principal.member, "change_agent") if principal.is_person else self.none()

    def active(self) -> Self:
        return self.filter(archived_at=None)

    def with_details(self) -> Self:
        return self.select_related("actor", "owner__actor", "runtime__daemon", "latest", "accepted")


class Agent(Teammate):
    actor = models.OneToOneField(Actor, models.CASCADE, primary_key=True, related_name="agent")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="agents")
    is_built_in = models.BooleanField(default=False)
    is_helper = models.BooleanField(default=False)  # it only drafts agents for its owner, and no one sees it
    # Both are set in the transaction that makes the agent. Runs use the accepted version.
    latest = models.ForeignKey("AgentVersion", models.RESTRICT, null=True, related_name="+")
    accepted = models.ForeignKey("AgentVersion", models.RESTRICT, null=True, related_name="+")
    # Copied from the versions, for the queue's queries.
    runtime = models.ForeignKey(Runtime, models.SET_NULL, null=True, related_name="agents")
    max_concurrent_runs = models.PositiveIntegerField(default=3)
    awaits_default_runtime = models.BooleanField(default=False)  # its manifest named none, and there was none
    listed_tools = models.JSONField(default=dict)  # MCP server → the tools that it last offered, for the owner to mark

    objects = AgentQuerySet.as_manager()

    class Meta:
        default_permissions = ("view", "change")
        permissions = [("run_agent", "Can run agent")]

    @property
    def latest_version(self) -> "AgentVersion":
        assert self.latest is not None
        return self.latest

    @property
    def accepted_version(self) -> "AgentVersion":
        assert self.accepted is not None
        return self.accepted

    @property
    def config(self) -> AgentConfig:
        return self.latest_version.config

    @property
    def awaits_acceptance(self) -> bool:
        return self.latest_id != self.accepted_id

    @property
    def has_lost_its_runtime(self) -> bool:
        """Its runtime is another person's, who no longer shares it."""
        runtime = self.runtime
        return bool(runtime and runtime.daemon and not runtime.shared and runtime.daemon.owner_id != self.owner_id)

    @property
    def availability(self) -> Availability:
        if self.runtime is None or self.archived or self.has_lost_its_runtime:
            return Availability.OFFLINE
        return self.runtime.availability


class AgentVersion(Record):
    """Never changed, except that its secrets are erased once no run can use them."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    stored_config = OrderedJSONField()
    changed = models.JSONField(default=list)  # the settings that differ from the version before
    was_accepted = models.BooleanField(default=False)  # by the owner, at some time
    sealed_secrets = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="one_version_per_number")]

    @cached_property
    def config(self) -> AgentConfig:
        return AgentConfig.model_validate(self.stored_config)

    def config_with(self, overlay: Mapping[str, object]) -> AgentConfig:
        return AgentConfig.model_validate(self.stored_config | overlay) if overlay else self.config

    def unseal(self) -> Setup:
        secrets = Secrets.model_validate_json(decrypt(self.sealed_secrets)) if self.sealed_secrets else Secrets()
        return Setup(self.config, secrets)


class AgentUserPermission(UserObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE)


class AgentGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE)
