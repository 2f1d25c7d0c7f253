from typing import Any, NoReturn, Self

from django.db import models

from workspace.models.base import OrderedJSONField, Record
from workspace.models.people import Actor, Workspace
from workspace.principal import Principal


class Audited(models.TextChoices):
    """Each is its group and its act. The label goes between who did it and the subject."""

    SIGNED_IN = "account.signed_in", "signed in"
    SIGN_IN_FAILED = "account.sign_in_failed", "was named in a failed sign-in"
    SIGNED_OUT = "account.signed_out", "signed out"
    PASSWORD_CHANGED = "account.password_changed", "changed their password"
    SIGN_IN_LINK_MADE = "account.link_made", "made a sign-in link for"
    EMAIL_CHANGED = "account.email_changed", "changed the address of"
    SIGN_ON_CONNECTED = "account.sso_connected", "connected single sign-on"
    SIGN_ON_DISCONNECTED = "account.sso_disconnected", "disconnected single sign-on"
    TWO_FACTOR_ON = "account.two_factor_on", "turned on two-factor sign-in"
    TWO_FACTOR_MOVED = "account.two_factor_moved", "moved two-factor sign-in to another app"
    TWO_FACTOR_OFF = "account.two_factor_off", "turned off two-factor sign-in"
    TWO_FACTOR_RESET = "account.two_factor_reset", "reset the two-factor sign-in of"
    WRONG_CODE = "account.wrong_code", "was named in a sign-in with a wrong code"
    RECOVERY_CODE_USED = "account.recovery_code_used", "used a recovery code"
    RECOVERY_CODES_MADE = "account.recovery_codes_made", "made new recovery codes"
    INVITED = "invitation.made", "made an invitation"
    INVITATION_REVOKED = "invitation.revoked", "revoked an invitation"
    INVITATION_ACCEPTED = "invitation.accepted", "joined by an invitation"
    MEMBER_ADDED = "member.added", "added the member"
    JOINED_BY_DOMAIN = "member.joined_by_domain", "joined by their address's domain"
    MEMBER_RENAMED = "member.renamed", "changed their name to"
    ROLE_CHANGED = "member.role_changed", "changed the role of"
    MEMBER_REMOVED = "member.removed", "removed the member"
    TOKEN_MADE = "token.made", "made the token"
    TOKEN_REVOKED = "token.revoked", "revoked the token"
    PAIRED = "runtime.paired", "paired the computer"
    UNPAIRED = "runtime.unpaired", "unpaired the computer"
    SHARED = "runtime.shared", "shared the runtime"
    UNSHARED = "runtime.unshared", "stopped sharing the runtime"
    DEFAULT_CHANGED = "runtime.default_changed", "changed the default runtime"
    HOST_ALLOWED = "runtime.host_allowed", "allowed a host on"
    HOST_DISALLOWED = "runtime.host_disallowed", "took back a host on"
    AGENT_MADE = "agent.made", "made the agent"
    AGENT_CHANGED = "agent.changed", "changed the agent"
    ACCESS_CHANGED = "agent.access_changed", "changed the Access of"
    AGENT_ACCEPTED = "agent.changes_accepted", "accepted changes to"
    AGENT_REJECTED = "agent.changes_rejected", "rejected changes to"
    AGENT_ARCHIVED = "agent.archived", "archived the agent"
    AGENT_RESTORED = "agent.restored", "restored the agent"
    AGENT_ADOPTED = "agent.adopted", "adopted the agent"
    TEAM_MADE = "team.made", "made the team"
    TEAM_CHANGED = "team.changed", "changed the team"
    TEAM_ARCHIVED = "team.archived", "archived the team"
    TEAM_RESTORED = "team.restored", "restored the team"
    PROVIDER_ADDED = "key.provider_added", "added the provider"
    PROVIDER_CHANGED = "key.provider_changed", "changed the provider"
    PROVIDER_REMOVED = "key.provider_removed", "removed the provider"
    TOOL_KEYS_CHANGED = "key.tools_changed", "changed tools' keys"
    CALL_ALLOWED = "decision.allowed", "allowed a call by"
    CALL_REFUSED = "decision.refused", "refused a call by"
    RESULT_REVIEWED = "decision.reviewed", "reviewed a result of"
    TURN_SETTLED = "decision.turn_settled", "settled a turn of"
    PUSH_ORDERED = "code.push_ordered", "ordered a push of"
    PUSHED = "code.pushed", "pushed"
    PUSH_FAILED = "code.push_failed", "failed to push"
    BRANCH_REVIEWED = "code.reviewed", "reviewed the branch"
    REPOSITORY_ADDED = "code.repository_added", "added the repository"
    REPOSITORY_CHANGED = "code.repository_changed", "changed the repository"
    REPOSITORY_REMOVED = "code.repository_removed", "removed the repository"
    GITHUB_CONNECTED = "code.github_connected", "connected GitHub's"
    GITHUB_TOKEN_REPLACED = "code.github_token_replaced", "replaced the GitHub token of"
    GITHUB_SECRET_REPLACED = "code.github_secret_replaced", "made a new webhook secret for"
    GITHUB_DISCONNECTED = "code.github_disconnected", "disconnected GitHub's"
    PULL_ORDERED = "code.pull_request_ordered", "ordered a pull request for"
    PULL_OPENED = "code.pull_request_opened", "opened a pull request for"
    FEEDBACK_SENT = "code.feedback_sent", "sent an agent GitHub's feedback on"
    AUTOMATION_MADE = "automation.made", "made the automation"
    AUTOMATION_CHANGED = "automation.changed", "changed the automation"
    AUTOMATION_PAUSED = "automation.paused", "paused the automation"
    AUTOMATION_RESUMED = "automation.resumed", "resumed the automation"
    AUTOMATION_DELETED = "automation.deleted", "deleted the automation"
    SECRET_REPLACED = "automation.secret_replaced", "made a new secret for"
    WEBHOOK_ADDED = "webhook.added", "added the webhook"
    WEBHOOK_CHANGED = "webhook.changed", "changed the webhook"
    WEBHOOK_PAUSED = "webhook.paused", "paused the webhook"
    WEBHOOK_RESUMED = "webhook.resumed", "resumed the webhook"
    WEBHOOK_TURNED_OFF = "webhook.turned_off", "turned off the webhook"
    WEBHOOK_DELETED = "webhook.deleted", "deleted the webhook"
    WEBHOOK_SECRET_REPLACED = "webhook.secret_replaced", "replaced the secret of the webhook"
    SLACK_BOUND = "slack.bound", "bound a Slack app to"
    SLACK_UNBOUND = "slack.unbound", "unbound the Slack app of"
    SLACK_LINKED = "slack.linked", "linked the Slack account"
    SLACK_UNLINKED = "slack.unlinked", "unlinked the Slack account"
    IMPORT_STARTED = "data.import_started", "started importing"
    EXPORTED = "data.exported", "exported"
    RETENTION_CHANGED = "data.retention_changed", "changed how long transcripts are kept"
    TRANSCRIPTS_ERASED = "data.transcripts_erased", "erased old transcripts"
    WORKSPACE_MADE = "workspace.made", "made the workspace"
    WORKSPACE_RENAMED = "workspace.renamed", "renamed the workspace to"
    TWO_FACTOR_REQUIRED = "workspace.two_factor_required", "made two-factor sign-in required"
    TWO_FACTOR_OPTIONAL = "workspace.two_factor_optional", "made two-factor sign-in optional"
    BUDGET_CHANGED = "workspace.budget_changed", "changed the budget"
    KEY_ROTATED = "server.key_rotated", "rotated the encryption key"
    LOST_SECRETS_ERASED = "server.lost_secrets_erased", "erased secrets whose key was lost"
    BACKED_UP = "server.backed_up", "made a backup"
    RESTORED = "server.restored", "restored a backup"


GROUPS = {
    "account": "Sign-ins",
    "invitation": "Invitations",
    "member": "Members and roles",
    "token": "API tokens",
    "runtime": "Runtimes",
    "agent": "Agents",
    "team": "Teams",
    "key": "Providers and tool keys",
    "decision": "Approvals and reviews",
    "code": "Pushes and repositories",
    "automation": "Automations",
    "webhook": "Webhooks",
    "slack": "Slack",
    "data": "Imports, exports and retention",
    "workspace": "Workspace and budget",
    "server": "Backups and key rotation",
}


class Unchangeable(TypeError):
    def __init__(self) -> None:
        super().__init__("An entry of the audit log can't be changed or deleted.")


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(workspace=principal.workspace_id) if principal.is_admin else self.none()

    def update(self, **fields: Any) -> NoReturn:
        raise Unchangeable

    def delete(self) -> NoReturn:
        raise Unchangeable

    delete.queryset_only = True  # type: ignore[attr-defined]  # as Django's own


class AuditEntry(Record):
    """One act. Names are as they were then."""

    class How(models.TextChoices):
        BROWSER = "browser"
        TOKEN = "token"
        PAIRING_CODE = "pairing_code", "Pairing code"
        RUN = "run"
        COMMAND_LINE = "command_line", "Command line"
        SERVER = "server"

    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=32)  # an `Audited`
    actor = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+", db_index=False)
    actor_name = models.CharField(max_length=80)
    how = models.CharField(max_length=12, choices=How)
    via = models.CharField(max_length=80, blank=True)  # the token's name, or the command
    address = models.CharField(max_length=64, blank=True)
    request_id = models.CharField(max_length=16, blank=True)
    subject = models.CharField(max_length=200, blank=True)
    subject_id = models.UUIDField(null=True)
    run_id = models.UUIDField(null=True)  # that acted, or was decided on
    details = OrderedJSONField(default=dict)

    objects = AuditQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-created_at"], name="audit_newest_first"),
            models.Index(fields=["workspace", "kind", "-created_at"], name="audit_by_kind"),
            models.Index(fields=["actor", "-created_at"], name="audit_by_actor"),
        ]

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise Unchangeable
        super().save(**options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise Unchangeable

    @property
    def act(self) -> str:
        return Audited(self.kind).label

    @property
    def summary(self) -> str:
        return f"{self.actor_name} {self.act} {self.subject}".rstrip()
