from workspace import lookups  # noqa: F401  (registers them)
from workspace.models.attachments import Attachment
from workspace.models.audit import Audited, AuditEntry
from workspace.models.chats import Chat, ChatMessage
from workspace.models.comments import Comment, Reaction
from workspace.models.credentials import ApiToken, Invitation, SignInLink
from workspace.models.deployment import Installation, KeyProof, Presence
from workspace.models.files import BegunFile, DiscardedFile
from workspace.models.history import HistoryEntry
from workspace.models.imports import Import, ImportedLink, ImportFile, ImportNote
from workspace.models.inbox import Notification
from workspace.models.issues import Issue, Priority, SearchEntry, Status
from workspace.models.labels import Label
from workspace.models.people import Actor, Member, Role, User, Workspace
from workspace.models.projects import Project, Repository
from workspace.models.replies import StoredReply
from workspace.models.tallies import OpenSockets, Tally
from workspace.models.views import SavedView
from workspace.models.webhooks import Webhook, WebhookAttempt, WebhookDelivery

__all__ = [
    "Actor",
    "ApiToken",
    "Attachment",
    "AuditEntry",
    "Audited",
    "BegunFile",
    "Chat",
    "ChatMessage",
    "Comment",
    "DiscardedFile",
    "HistoryEntry",
    "Import",
    "ImportFile",
    "ImportNote",
    "ImportedLink",
    "Installation",
    "Invitation",
    "Issue",
    "KeyProof",
    "Label",
    "Member",
    "Notification",
    "OpenSockets",
    "Presence",
    "Priority",
    "Project",
    "Reaction",
    "Repository",
    "Role",
    "SavedView",
    "SearchEntry",
    "SignInLink",
    "Status",
    "StoredReply",
    "Tally",
    "User",
    "Webhook",
    "WebhookAttempt",
    "WebhookDelivery",
    "Workspace",
]
