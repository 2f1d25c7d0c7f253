"""Issues, their comments and their history. A run's token reaches these."""

from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from crewroom.actions.comments import post_comment
from crewroom.actions.issues import SavedIssue, create_issue, update_issue
from crewroom.api.endpoint import Endpoint, lists, reply
from crewroom.api.shapes import (
    CommentShape,
    HistoryShape,
    IssueShape,
    PostedCommentShape,
    SavedIssueShape,
    consequences,
)
from workspace.forms import AnyStatus, IssueChanges, NewComment, NewIssue, OptionalId
from workspace.inputs import Input
from workspace.models import Issue


class IssueFilters(Input):
    q: str = Field("", max_length=500)
    status: AnyStatus | None = None
    assignee: OptionalId = None


class TrackerEndpoint(Endpoint):
    open_to_runs = True

    def issue(self, key: str) -> Issue:
        return Issue.objects.visible_to(self.by).by_key(key)


class Issues(TrackerEndpoint):
    @lists(IssueShape, IssueFilters)
    def get(self, request: Request) -> Response:
        filters = self.query(IssueFilters)
        issues = Issue.objects.visible_to(self.by).matching(filters.q).defer("search_text")
        return self.page(
            issues.filter(**filters.model_dump(exclude={"q"}, exclude_none=True)), "-number", IssueShape.each
        )

    @extend_schema(request=NewIssue, responses={201: SavedIssueShape})
    def post(self, request: Request) -> Response:
        return reply(_saved(create_issue(by=self.by, new=self.body(NewIssue))), 201)


class OneIssue(TrackerEndpoint):
    @extend_schema(responses=IssueShape)
    def get(self, request: Request, key: str) -> Response:
        return reply(IssueShape.of(self.issue(key)))

    @extend_schema(request=IssueChanges, responses=SavedIssueShape)
    def patch(self, request: Request, key: str) -> Response:
        return reply(_saved(update_issue(by=self.by, issue=self.issue(key), changes=self.body(IssueChanges))))


class Comments(TrackerEndpoint):
    @lists(CommentShape)
    def get(self, request: Request, key: str) -> Response:
        return self.page(self.issue(key).comments.all(), "created_at", CommentShape.each)

    @extend_schema(request=NewComment, responses={201: PostedCommentShape})
    def post(self, request: Request, key: str) -> Response:
        posted = post_comment(by=self.by, issue=self.issue(key), new=self.body(NewComment))
        return reply(PostedCommentShape.of(posted.comment, **consequences(posted.outcomes)), 201)


class History(TrackerEndpoint):
    @lists(HistoryShape)
    def get(self, request: Request, key: str) -> Response:
        return self.page(self.issue(key).history.all(), "created_at", HistoryShape.each)


def _saved(saved: SavedIssue) -> SavedIssueShape:
    still_running = [run.pk for run in saved.still_running]
    return SavedIssueShape.of(saved.issue, still_running=still_running, **consequences(saved.outcomes))
