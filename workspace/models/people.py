from typing import Self
from uuid import uuid4

from django.contrib.auth.models import AbstractBaseUser, BaseUserManager, Group, PermissionsMixin
from django.db import models
from django.utils import timezone

from workspace.models.base import Record
from workspace.principal import Principal


class User(AbstractBaseUser, PermissionsMixin):
    """An account. What it may do comes from its memberships, never from Django's superuser flag."""

    email = models.EmailField(unique=True)  # in lower case
    email_is_vouched = models.BooleanField(default=False)  # by the operator or the provider, and not just typed in
    name = models.CharField(max_length=80)
    session_epoch = models.PositiveIntegerField(default=0)  # raising it ends every session

    USERNAME_FIELD = "email"
    objects = BaseUserManager["User"]()

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.session_epoch}"


class Workspace(Record):
    name = models.CharField(max_length=80)
    slug = models.SlugField(unique=True)
    issue_prefix = models.CharField(max_length=8)
    last_issue_number = models.PositiveIntegerField(default=0)
    issue_count = models.PositiveIntegerField(default=0)  # imported ones too, whatever their prefix
    transfer_key = models.UUIDField(default=uuid4)  # see workspace.portable
    monthly_budget_eur = models.FloatField(default=200)
    eur_per_usd = models.FloatField(default=0.9)  # providers price in dollars
    transcript_days = models.PositiveIntegerField(null=True)  # after a run's end; null keeps them for ever
    requires_two_factor = models.BooleanField(default=False)
    # Object permissions go to these groups, so that a change of role rewrites no agent.
    everyone = models.OneToOneField(Group, models.PROTECT, related_name="+")
    admins = models.OneToOneField(Group, models.PROTECT, related_name="+")

    def next_key(self) -> str:
        self.last_issue_number += 1
        return f"{self.issue_prefix}-{self.last_issue_number}"

    def next_position(self) -> int:
        """A new issue goes on top of the manual order."""
        self.issue_count += 1
        return -self.issue_count


class Actor(Record):
    """Whoever can write, be mentioned or be assigned."""

    class Kind(models.TextChoices):
        PERSON = "person"
        AGENT = "agent"
        TEAM = "team"
        IMPORTED = "imported"  # a name from another tracker, with no account here

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="actors")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=80)
    slug = models.CharField(max_length=100)
    avatar = models.CharField(max_length=16, blank=True)  # an emoji; blank shows initials
    former_names = models.JSONField(default=list)  # still reach it when mentioned
    # Of an imported name: its address there, and whom it has turned out to be.
    email = models.CharField(max_length=254, blank=True)
    linked_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "slug"], name="one_actor_per_slug")]

    @property
    def is_agent(self) -> bool:
        return self.kind == self.Kind.AGENT

    @property
    def is_team(self) -> bool:
        return self.kind == self.Kind.TEAM

    @property
    def can_be_run(self) -> bool:
        return self.is_agent or self.is_team

    def rename(self, *, name: str, slug: str) -> None:
        dropped = [former for former in (self.name, self.slug) if former not in (name, slug, *self.former_names)]
        self.former_names = [*self.former_names, *dropped][-10:]
        self.name, self.slug = name, slug


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    MEMBER = "member"


class MemberQuerySet(models.QuerySet["Member"]):
    def current(self) -> Self:
        return self.filter(removed_at=None).select_related("actor", "user", "workspace")

    def visible_to(self, principal: Principal) -> Self:
        return self.current().filter(workspace=principal.workspace_id)

    def first_owner(self) -> "Member | None":
        return self.current().filter(role=Role.OWNER).order_by("created_at").first()


class Member(models.Model):
    """A person in a workspace. The row outlives their removal, so that history keeps their name."""

    actor = models.OneToOneField(Actor, models.CASCADE, primary_key=True, related_name="member")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)
    wants_mail = models.BooleanField(default=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership_per_workspace")]

    @property
    def is_admin(self) -> bool:
        return self.role in (Role.OWNER, Role.ADMIN)
