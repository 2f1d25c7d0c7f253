from workspace.models.chats import Chat, ChatMessage
from workspace.models.comments import Comment
from workspace.models.credentials import ApiToken, Invitation, SignInLink
from workspace.models.issues import HistoryEntry, Issue, Priority, Status
from workspace.models.people import Actor, Member, Role, User, Workspace
from workspace.models.replies import StoredReply

__all__ = [
    "Actor",
    "ApiToken",
    "Chat",
    "ChatMessage",
    "Comment",
    "HistoryEntry",
    "Invitation",
    "Issue",
    "Member",
    "Priority",
    "Role",
    "SignInLink",
    "Status",
    "StoredReply",
    "User",
    "Workspace",
]
