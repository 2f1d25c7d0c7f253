"""Things as other programs get them, alike in the API's replies and in webhooks."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import F, QuerySet
from pydantic import BaseModel, Field, JsonValue

from runs.models import Run, TeamRun
from runs.reasons import reason_of
from runs.retention import why_erased
from runs.states import RunStatus, TriggerKind
from runs.teams.sight import Sight
from workspace.models import Comment, Issue, Priority, Status
from workspace.models.issues import Blocking, Labelling
from workspace.precompiled import precompiled
from workspace.progress import progress_of


class Shape(BaseModel, defer_build=True):
    @classmethod
    def of(cls, row: Any, **given: Any) -> Self:
        """Takes each field that isn't given from the row; a foreign key gives its id."""
        own = {name: row.serializable_value(name) for name in cls.model_fields if name not in given}
        return cls(**own, **given)

    @classmethod
    def each(cls, rows: Sequence[Any]) -> list[Self]:
        return [cls.of(row) for row in rows]


class MessageShape(Shape):
    id: UUID
    body: str
    author: UUID
    created_at: datetime


class IssueShape(BaseModel):
    key: str = Field(description="Such as ENG-42.")
    title: str
    description: str = Field(description="Markdown.")
    status: Status
    priority: Priority
    assignee: UUID | None = Field(description="A person, an agent or a team.")
    assignee_name: str | None
    creator: UUID
    creator_name: str
    project: UUID | None
    labels: list[str] = Field(description="Names.")
    due_date: date | None
    parent: str | None = Field(description="The key of the issue that this is part of.")
    blocked_by: list[str] = Field(description="Keys.")
    external_key: str | None = Field(description="Its key in the tracker that it was imported from.")
    revision: int = Field(description="Counts the edits of its description.")
    created_at: datetime
    updated_at: datetime

    @classmethod
    def by_id(cls, ids: list[int], **given: Any) -> dict[int, Self]:
        rows = {row["pk"]: row for row in _issues(ids)}
        labels, blockers = defaultdict(list), defaultdict(list)
        for pk, name in _labels(ids):
            labels[pk].append(name)
        for pk, key in _blockers(ids):
            blockers[pk].append(key)
        return {
            pk: cls(
                **row | {"external_key": row["external_key"] or None},
                parent=row["parent_key"],
                labels=sorted(labels[pk]),
                blocked_by=blockers[pk],
                **given,
            )
            for pk, row in rows.items()
        }

    @classmethod
    def of(cls, issue: Issue, **given: Any) -> Self:
        return cls.by_id([issue.pk], **given)[issue.pk]


@precompiled
def _issues(ids: list[int]) -> QuerySet[Issue, Any]:
    names = {"assignee_name": F("assignee__name"), "creator_name": F("creator__name")}
    own = [name for name in IssueShape.model_fields if name not in ("labels", "parent", "blocked_by", *names)]
    return Issue.objects.filter(pk__among=ids).values("pk", *own, **names, parent_key=F("parent__key"))


@precompiled
def _labels(ids: list[int]) -> QuerySet[Any, tuple[int, str]]:
    return Labelling.objects.filter(issue__among=ids).values_list("issue", "label__name")


@precompiled
def _blockers(ids: list[int]) -> QuerySet[Any, tuple[int, str]]:
    return (
        Blocking.objects.filter(from_issue__among=ids).order_by("to_issue").values_list("from_issue", "to_issue__key")
    )


class CommentShape(MessageShape):
    author_name: str  # an imported name is in no other list
    parent: UUID | None = Field(description="The comment that it answers.")
    edited_at: datetime | None
    reactions: dict[str, list[UUID]] = {}

    @classmethod
    def of(cls, row: Comment, **given: Any) -> Self:
        if "reactions" not in given:
            given["reactions"] = defaultdict(list)
            for reaction in row.reactions.all():
                given["reactions"][reaction.emoji].append(reaction.actor_id)
        return super().of(row, author_name=row.author.name, **given)


class ProjectShape(Shape):
    id: UUID
    name: str
    brief: str
    lead: UUID | None
    triage: bool
    archived: bool
    revision: int
    issues: int = Field(description="How many, without the cancelled ones.")
    done: int

    @classmethod
    def each(cls, rows: Sequence[Any]) -> list[Self]:
        progress = progress_of(rows)
        return [
            cls.of(row, archived=bool(row.archived_at), issues=progress[row.pk].total, done=progress[row.pk].done)
            for row in rows
        ]


class RunShape(Shape):
    """Someone who can't see the agent gets the card alone: the fields with defaults keep them."""

    id: UUID
    agent: UUID
    agent_name: str
    issue: str | None = Field(description="The issue's key.")
    chat: UUID | None
    status: RunStatus
    output: JsonValue = Field(description="The final answer: text, or an object under an output schema.")
    created_at: datetime
    reason: str = Field("", description="Why it waits, or why it failed.")
    input: JsonValue = None
    person: UUID | None = Field(None, description="Whom it runs for.")
    trigger: TriggerKind | None = None
    team_run: UUID | None = None
    is_trial: bool | None = None
    version: int | None = None
    untrusted: bool | None = Field(None, description="Whether it has read text from outside.")
    untrusted_by: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = Field(None, description="Null while it is unknown.")
    cost_eur: float | None = None
    cost_is_an_estimate: bool | None = None
    estimated_usd: float | None = None  # counted beyond its cost, for model calls that were cut off
    limit: str = ""
    blocked: list[str] | None = None
    resume_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    erased_at: datetime | None = None
    erased_reason: str = ""

    @classmethod
    def of(cls, row: Run, **given: Any) -> Self:
        output = row.output_value if row.output else None
        given |= {"agent_name": row.agent.name, "issue": row.issue.key if row.issue else None, "output": output}
        if row.readable:
            return super().of(
                row,
                **given,
                erased_reason=why_erased(row.erased_at),
                reason=reason_of(row),
                version=row.version.number if row.version else None,
            )
        withheld = {name: field.default for name, field in cls.model_fields.items() if not field.is_required()}
        return super().of(row, **given | withheld)


class TeamRunShape(Shape):
    id: UUID
    team: UUID
    issue: str | None
    person: UUID
    status: RunStatus
    outcome: TeamRun.Outcome | None
    reason: str
    round: int
    cost_eur: float | None  # null while that of any of its runs is unknown
    known_cost_eur: float | None
    cost_is_an_estimate: bool
    created_at: datetime
    ended_at: datetime | None
    erased_at: datetime | None
    erased_reason: str

    @classmethod
    def seen(cls, sight: Sight, **given: object) -> Self:
        row, cost = sight.team_run, sight.cost
        given |= {"cost_eur": cost.eur, "known_cost_eur": cost.known_eur, "cost_is_an_estimate": cost.is_an_estimate}
        given["erased_reason"] = why_erased(row.erased_at)
        issue = row.issue.key if row.issue else None
        return cls.of(row, issue=issue, outcome=row.outcome or None, reason=sight.reason, **given)
