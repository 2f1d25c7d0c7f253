"""What an import consists of, whatever file it came from. A workspace's export holds exactly these.

Ids are portable (see `workspace.portable`); an issue's is its uid.
"""

from crewroom.integrations.records.agents import (
    AgentRecord,
    AutomationRecord,
    CaseSetRecord,
    ContentRecord,
    SkillRecord,
    VersionRecord,
)
from crewroom.integrations.records.base import PersonRecord, Record
from crewroom.integrations.records.branches import LineCommentRecord, RevisionRecord
from crewroom.integrations.records.runs import (
    ApprovalRecord,
    ChatRecord,
    EventRecord,
    MessageRecord,
    ResultRecord,
    RunRecord,
    ToolUseRecord,
)
from crewroom.integrations.records.teams import EntryRecord, TeamRecord, TeamRunRecord
from crewroom.integrations.records.tracker import (
    AttachmentRecord,
    CommentRecord,
    HistoryRecord,
    IssueRecord,
    LabelRecord,
    LinkRecord,
    ProjectRecord,
    ReactionRecord,
    RepositoryRecord,
    ViewRecord,
)

__all__ = [
    "KINDS",
    "AgentRecord",
    "ApprovalRecord",
    "AttachmentRecord",
    "AutomationRecord",
    "CaseSetRecord",
    "ChatRecord",
    "CommentRecord",
    "ContentRecord",
    "EntryRecord",
    "EventRecord",
    "HistoryRecord",
    "IssueRecord",
    "LabelRecord",
    "LineCommentRecord",
    "LinkRecord",
    "MessageRecord",
    "PersonRecord",
    "ProjectRecord",
    "ReactionRecord",
    "Record",
    "RepositoryRecord",
    "ResultRecord",
    "RevisionRecord",
    "RunRecord",
    "SkillRecord",
    "TeamRecord",
    "TeamRunRecord",
    "ToolUseRecord",
    "VersionRecord",
    "ViewRecord",
]

# In the order in which they are written: each refers only to those before it.
KINDS: list[type[Record]] = [
    PersonRecord,
    ContentRecord,
    SkillRecord,
    AgentRecord,
    TeamRecord,
    LabelRecord,
    ProjectRecord,
    IssueRecord,
    LinkRecord,
    CommentRecord,
    HistoryRecord,
    AttachmentRecord,
    CaseSetRecord,
    ViewRecord,
    AutomationRecord,
    ChatRecord,
    MessageRecord,
    RunRecord,
    EventRecord,
    TeamRunRecord,
    EntryRecord,
    RevisionRecord,
]
