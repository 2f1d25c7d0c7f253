from typing import Self
from uuid import UUID

from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from agents.availability import Availability
from agents.config import AgentConfig
from agents.models.daemons import Daemon
from agents.models.permitted import PermittedQuerySet
from workspace.inputs import near_miss
from workspace.models import Member, User, Workspace
from workspace.models.base import Record
from workspace.precompiled import precompiled
from workspace.principal import Principal

OPTIONS = {"model": "model", "fallback_model": "model", "default_effort": "effort", "service_tier": "tier"}


class RuntimeQuerySet(PermittedQuerySet["Runtime"]):
    def usable_by(self, member: Member) -> Self:
        return self.permitted(member, "use_runtime")

    @staticmethod
    def default_for(member: Member) -> "Runtime | None":
        return next(iter(_default(member.workspace_id, member.user_id)), None)

    def default_that_suits(self, config: AgentConfig, owner: Member) -> "Runtime | None":
        default = self.default_for(owner)
        return default if default and not default.option_faults(config) else None

    def visible_to(self, principal: Principal) -> Self:
        return self.usable_by(principal.member).select_related("daemon__owner__actor")

    def offered_to(self, principal: Principal) -> Self:
        return self.visible_to(principal).exclude(state=Runtime.State.MISSING).order_by("kind", "label")


@precompiled
def _default(workspace_id: UUID, user_id: int) -> RuntimeQuerySet:
    """A manifest asks twice for each of its agents, under the write lock."""
    return Runtime.objects.usable_by(Member(workspace_id=workspace_id, user=User(pk=user_id))).filter(is_default=True)


class Runtime(Record):
    """A computer plus a tool on it; or, with no daemon, something that the server runs itself."""

    class Kind(models.TextChoices):
        ACP = "acp", "Coding tool"
        COMMAND = "command"
        MODEL_API = "model_api", "Model API"
        BUILT_IN = "built_in", "Built in"

    class State(models.TextChoices):
        READY = "ready"
        NEEDS_ADAPTER = "needs_adapter", "Needs its adapter"
        INSTALLING = "installing"
        BROKEN = "broken"
        MISSING = "missing", "No longer offered"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    daemon = models.ForeignKey(Daemon, models.CASCADE, null=True, related_name="runtimes")
    tool = models.CharField(max_length=100)
    label = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=15, choices=State, default=State.READY)
    detail = models.TextField(blank=True)
    confinement = models.TextField(blank=True)
    is_sandboxed = models.BooleanField(default=False)
    quota_resets_at = models.DateTimeField(null=True)  # its subscription's, for which all its agents wait
    # As the tool reports them: lists of {"value", "label"}.
    model_choices = models.JSONField(default=list)
    effort_choices = models.JSONField(default=list)
    tier_choices = models.JSONField(default=list)
    shared = models.BooleanField(default=False)
    is_default = models.BooleanField(default=False)  # for an agent whose manifest names none

    objects = RuntimeQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        permissions = [("use_runtime", "Can put agents on it")]
        constraints = [
            models.UniqueConstraint(fields=["daemon", "tool"], name="one_runtime_per_tool"),
            models.UniqueConstraint(
                fields=["workspace"], condition=models.Q(is_default=True), name="one_default_runtime"
            ),
        ]

    @property
    def name(self) -> str:
        return f"{self.label} on {self.daemon.name}" if self.daemon else self.label

    @property
    def can_be_default(self) -> bool:
        return (self.shared or self.kind == self.Kind.MODEL_API) and self.state != self.State.MISSING

    @property
    def availability(self) -> Availability:
        if self.state != self.State.READY:
            return Availability.OFFLINE
        return self.daemon.availability if self.daemon else Availability.ONLINE

    def option_faults(self, config: AgentConfig) -> dict[str, str]:
        """The models, thinking level and tier that it doesn't offer."""
        faults = {}
        for name, option in OPTIONS.items():
            value = getattr(config, name)
            offered = [choice["value"] for choice in getattr(self, f"{option}_choices")]
            if not value or value in offered:
                continue
            if offered:
                faults[name] = f"{self.label} offers: {', '.join(offered[:30])}.{near_miss(value, offered)}"
            elif option == "tier":
                faults[name] = f"{self.label} has no service tiers. Leave this empty."
        return faults


class RuntimeUserPermission(UserObjectPermissionBase):
    content_object = models.ForeignKey(Runtime, models.CASCADE)


class RuntimeGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Runtime, models.CASCADE)
