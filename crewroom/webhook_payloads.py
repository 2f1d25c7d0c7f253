"""What a webhook is sent. The OpenAPI document describes each event from these."""

from datetime import datetime
from functools import cache
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field, JsonValue

from crewroom.shapes import CommentShape, IssueShape, ProjectShape, RunShape, Shape, TeamRunShape
from workspace.models import Actor
from workspace.models.webhooks import TEST_EVENT, WebhookEvent


class Data(BaseModel, defer_build=True):
    pass


class IssueData(Data):
    issue: IssueShape


class IssueChangeData(IssueData):
    previous: dict[str, JsonValue] = Field(description="The fields that changed, as they were.")


class CommentData(IssueData):
    comment: CommentShape


class RunData(Data):
    run: RunShape


class WaitData(RunData):
    waits_for: Literal["approval", "answer", "review", "decision"]
    approval: UUID | None = None
    question: str | None = None


class TeamRunData(Data):
    team_run: TeamRunShape


class ProjectData(Data):
    project: ProjectShape


class ImportData(Data):
    id: UUID
    source: str
    created: int
    updated: int
    unchanged: int


class TrialData(Data):
    webhook: UUID


class ActorShape(Shape):
    id: UUID
    name: str
    kind: Actor.Kind


class Payload[D: Data](BaseModel, defer_build=True):
    type: str
    timestamp: datetime = Field(description="When it happened.")
    workspace: str
    actor: ActorShape
    url: str = Field(description="Its page in Crewroom.")
    via_webhook: bool = Field(description="It comes of work that a delivery to an automation began.")
    data: D


DATA_OF: dict[str, type[Data]] = {
    WebhookEvent.ISSUE_CREATED: IssueData,
    WebhookEvent.ISSUE_UPDATED: IssueChangeData,
    WebhookEvent.COMMENT_CREATED: CommentData,
    WebhookEvent.COMMENT_UPDATED: CommentData,
    WebhookEvent.COMMENT_DELETED: CommentData,
    WebhookEvent.RUN_STARTED: RunData,
    WebhookEvent.RUN_WAITING: WaitData,
    WebhookEvent.RUN_ENDED: RunData,
    WebhookEvent.TEAM_RUN_ENDED: TeamRunData,
    WebhookEvent.PROJECT_CREATED: ProjectData,
    WebhookEvent.PROJECT_UPDATED: ProjectData,
    WebhookEvent.IMPORT_FINISHED: ImportData,
    TEST_EVENT: TrialData,
}


@cache  # pydantic keeps it only weakly
def payload_of(event: str) -> type[Payload[Data]]:
    return Payload[DATA_OF[event]]  # type: ignore[valid-type]
