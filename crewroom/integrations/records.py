"""What an import consists of, whatever file it came from. A workspace's export holds exactly these.

Ids are portable (see `workspace.portable`); an issue's is its uid.
"""

from base64 import b64decode
from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, Field, JsonValue, model_validator
from pydantic_core import from_json

from agents.config import AgentConfig
from agents.contract import OutputType, check_nesting
from agents.materials import MAX_FILE_BYTES, SkillName, digest_of
from crewroom import protocol
from runs.automation_settings import Settings
from runs.bench.cases import Cases
from runs.models import Approval, Result, ToolUse
from runs.states import RunStatus, TriggerKind
from workspace.forms import Day, FileName, NewLineComment, RepositoryChanges
from workspace.inputs import LabelName, Markdown, Name, Title
from workspace.models import HistoryEntry, Label, Priority, Status


def _sensible(moment: datetime) -> datetime:
    if not 1900 <= moment.year < 3000:
        raise ValueError("Give a year from 1900 to 2999.")
    return moment


Moment = Annotated[AwareDatetime, AfterValidator(_sensible)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Tokens = Annotated[int, Field(ge=0, lt=2**53)]
Amount = Annotated[float, Field(allow_inf_nan=False)]


class Record(BaseModel, defer_build=True):
    section: ClassVar[str]

    @property
    def identity(self) -> str:
        """Two records of a section with the same one are the same thing."""
        return str(getattr(self, "id").hex)  # noqa: B009


class PersonRecord(Record):
    section = "people"
    id: UUID
    name: Name
    email: str = Field("", max_length=254)
    role: str = ""  # only told: a file can't give anyone an account


class ContentRecord(Record):
    """Of a skill or a context file. Skills and versions name it by its digest."""

    section = "contents"
    digest: str
    content: list[str]  # pieces, each in base64

    @property
    def identity(self) -> str:
        return self.digest

    def as_bytes(self) -> bytes:
        return b"".join(b64decode(piece, validate=True) for piece in self.content)

    @model_validator(mode="after")
    def check_digest(self) -> "ContentRecord":
        content = self.as_bytes()
        if len(content) > MAX_FILE_BYTES or digest_of(content) != self.digest:
            raise ValueError("Its content is too large, or doesn't match its digest.")
        return self


class SkillRecord(Record):
    section = "skills"
    name: SkillName
    digest: str = Field(max_length=64)
    author: UUID
    source: str = Field("", pattern=r"^(https://.*)?$", max_length=2000)
    created_at: Moment
    updated_at: Moment

    @property
    def identity(self) -> str:
        return self.name


class VersionRecord(BaseModel):
    author: UUID
    created_at: Moment
    changed: list[str]
    config: AgentConfig


class AgentRecord(Record):
    section = "agents"
    id: UUID
    name: Name
    owner: UUID
    is_built_in: bool = False
    created_at: Moment
    archived_at: Moment | None = None
    versions: list[VersionRecord] = Field(min_length=1)  # the first is number 1
    accepted: Count

    @model_validator(mode="after")
    def check_accepted(self) -> "AgentRecord":
        if not 1 <= self.accepted <= len(self.versions):
            raise ValueError("The accepted version is not among its versions.")
        return self


class NamedRecord(Record):
    name: LabelName

    @property
    def identity(self) -> str:
        return self.name


class LabelRecord(NamedRecord):
    section = "labels"
    color: Label.Color


class RepositoryRecord(RepositoryChanges):
    id: UUID
    name: str = Field(pattern=r"^\w[\w.-]*$", max_length=60)
    created_at: Moment
    removed_at: Moment | None


class ProjectRecord(NamedRecord):
    section = "projects"
    brief: Markdown = ""
    lead: UUID | None = None
    triage: bool = False
    created_at: Moment
    archived_at: Moment | None = None
    repositories: list[RepositoryRecord] = Field(default_factory=list)


class Origin(BaseModel):
    source: str = Field("", max_length=20)
    columns: dict[str, str] = Field(default_factory=dict)  # what Crewroom has no field for
    digests: dict[str, int | list[str]] = Field(default_factory=dict)


class IssueRecord(Record):
    section = "issues"
    id: UUID
    key: str = Field("", max_length=100)  # kept if it is free. A bare number takes the workspace's prefix
    external_key: str = Field("", max_length=100)
    external_id: UUID | None = None
    title: Title
    description: Markdown = ""
    status: Status = Status.TODO
    priority: Priority = Priority.NONE
    assignee: UUID | None = None
    creator: UUID
    project: LabelName | None = None
    labels: list[LabelName] = Field(default_factory=list, max_length=1000)
    due_date: Day | None = None
    created_at: Moment
    updated_at: Moment
    position: Amount | None = None
    subscribers: list[UUID] = Field(default_factory=list)
    mentions: dict[str, UUID] = Field(default_factory=dict)
    origin: Origin = Field(default_factory=Origin)


class LinkRecord(Record):
    """`issue` is part of `target`, or is blocked by it. Each is an issue's id or external id."""

    section = "links"
    kind: Literal["parent", "blocked_by"]
    issue: UUID
    target: UUID
    about: str = Field("", max_length=250)  # for the report, if it can't be made

    @property
    def identity(self) -> str:
        return f"{self.kind} {self.issue} {self.target}"


class OnIssue(Record):
    id: UUID
    issue: UUID
    created_at: Moment


class ReactionRecord(BaseModel):
    actor: UUID
    emoji: str = Field(max_length=8)
    created_at: Moment


class CommentRecord(OnIssue):
    section = "comments"
    author: UUID
    body: Markdown
    parent: UUID | None = None
    edited_at: Moment | None = None
    deleted_at: Moment | None = None
    mentions: dict[str, UUID] = Field(default_factory=dict)
    reactions: list[ReactionRecord] = Field(default_factory=list)


class HistoryRecord(OnIssue):
    section = "history"
    actor: UUID
    field: HistoryEntry.Field
    old: str = ""
    new: str = ""
    note: str = ""

    @model_validator(mode="after")
    def check_choice(self) -> "HistoryRecord":
        choices = {"status": Status.values, "priority": Priority.values}.get(self.field)
        if choices and self.new not in choices:
            raise ValueError(f"This is no {self.field}.")
        return self


class AttachmentRecord(Record):
    section = "attachments"
    id: UUID
    issue: UUID | None  # None for a run's input
    created_at: Moment
    comment: UUID | None = None
    uploader: UUID
    name: FileName
    content: list[str]  # pieces, each in base64


class CaseSetRecord(Record):
    section = "sets"
    id: UUID
    agent: UUID
    author: UUID
    name: Name
    cases: Cases
    files: list[UUID] = Field(default_factory=list)
    created_at: Moment
    updated_at: Moment


class ViewRecord(Record):
    section = "views"
    id: UUID
    owner: UUID
    name: Name
    query: str = Field(max_length=10_000)
    shared: bool
    created_at: Moment


class AutomationRecord(Record, Settings):
    """Without its secret and history. Projects go by name."""

    section = "automations"
    id: UUID
    creator: UUID
    project: LabelName | None  # type: ignore[assignment]
    filter_project: LabelName | None  # type: ignore[assignment]
    created_at: Moment


class ChatRecord(Record):
    section = "chats"
    id: UUID
    person: UUID
    agent: UUID
    title: str = Field(max_length=80)
    created_at: Moment
    updated_at: Moment


class MessageRecord(Record):
    section = "messages"
    id: UUID
    chat: UUID
    author: UUID
    body: Markdown
    created_at: Moment


class ApprovalRecord(BaseModel):
    kind: Approval.Kind = Approval.Kind.TOOL
    key: str = Field(max_length=100)
    call: protocol.ToolCall
    allowed: bool | None
    decided_by: UUID | None
    created_at: Moment


class ToolUseRecord(BaseModel):
    tool: str = Field(max_length=261)
    arguments: dict[str, JsonValue]
    outcome: ToolUse.Outcome
    rule: str = Field(max_length=200)
    acts: bool = False
    untrusted: bool = False
    result: str
    links: list[str] = Field(default_factory=list)
    created_at: Moment


def _json_text(text: str) -> str:
    check_nesting(from_json(text or "null", allow_inf_nan=False))
    return text


JsonText = Annotated[str, AfterValidator(_json_text)]


class SourceRecord(BaseModel):
    name: str
    seen: bool


class ResultRecord(BaseModel):
    type: OutputType
    title: str = Field(max_length=600)
    output_json: JsonText
    content_json: JsonText
    text: str
    sources: dict[str, list[SourceRecord]]
    held_by: list[str]
    verdict: Result.Verdict | Literal[""]
    reviewer: UUID | None
    reviewed_at: Moment | None
    note: str
    original: str

    @model_validator(mode="after")
    def check_original(self) -> Self:
        if self.output_json:
            _json_text(self.original)
        return self


class RunRecord(Record):
    section = "runs"
    id: UUID
    agent: UUID
    person: UUID
    issue: UUID | None
    chat: UUID | None
    answer: UUID | None
    version: Count | None
    trigger: TriggerKind
    is_trial: bool = False
    hop: Count
    status: RunStatus
    reason: str
    prompt: str
    untrusted: bool
    untrusted_by: str = Field("", max_length=200)
    output: str
    last_seq: Count
    input_tokens: Tokens | None
    output_tokens: Tokens | None
    cost_usd: Amount | None
    cost_eur: Amount | None = None
    billed_usd: Amount = 0
    has_checkout: bool = False
    input: Annotated[JsonValue, BeforeValidator(check_nesting)] = None
    input_files: list[UUID] = Field(default_factory=list)
    output_is_json: bool = False
    output_faults: list[list[str]] = Field(default_factory=list)
    result: ResultRecord | None = None
    created_at: Moment
    claimed_at: Moment | None
    started_at: Moment | None
    finished_at: Moment | None
    approvals: list[ApprovalRecord] = Field(default_factory=list)
    tool_uses: list[ToolUseRecord] = Field(default_factory=list)

    @model_validator(mode="after")
    def check_output(self) -> Self:
        if self.output_is_json:
            _json_text(self.output or "none")
        return self


class LineCommentRecord(NewLineComment):
    author: UUID
    quote: str
    sent_in: UUID
    created_at: Moment


class RevisionRecord(Record):
    section = "revisions"
    id: UUID
    run: UUID
    repository: UUID
    branch: str = Field(pattern=r"^crewroom/[\w-]+$", max_length=100)
    folder: str = Field(pattern=r"^\w[\w.-]*$", max_length=70)
    is_tip: bool
    is_pushed: bool
    head: protocol.Commit
    base: protocol.Commit
    change: protocol.Size
    total: protocol.Size
    conflicts: list[str]
    created_at: Moment
    pieces: list[protocol.Piece]
    line_comments: list[LineCommentRecord]


class EventRecord(Record):
    section = "events"
    run: UUID
    seq: Count
    data: protocol.Event
    created_at: Moment

    @property
    def identity(self) -> str:
        return f"{self.run} {self.seq}"


# In the order in which they are written: each refers only to those before it.
KINDS: list[type[Record]] = [
    PersonRecord,
    ContentRecord,
    SkillRecord,
    AgentRecord,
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
    RevisionRecord,
]
