"""Chats and runs, with their transcripts and results."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, JsonValue, model_validator
from pydantic_core import from_json

from agents.contract import OutputType, check_nesting
from crewroom import protocol
from crewroom.integrations.records.base import Amount, Count, Moment, Record, Tokens
from runs.models import Approval, Result, ToolUse
from runs.states import RunStatus, TriggerKind
from workspace.inputs import Markdown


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
    erased_at: Moment | None = None
    approvals: list[ApprovalRecord] = Field(default_factory=list)
    tool_uses: list[ToolUseRecord] = Field(default_factory=list)

    @model_validator(mode="after")
    def check_output(self) -> Self:
        if self.output_is_json:
            _json_text(self.output or "none")
        return self


class EventRecord(Record):
    section = "events"
    run: UUID
    seq: Count
    data: protocol.Event
    created_at: Moment

    @property
    def identity(self) -> str:
        return f"{self.run} {self.seq}"
