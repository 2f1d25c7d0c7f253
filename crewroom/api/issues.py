"""Issues and their history. A run's token reaches these."""

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from crewroom.actions.bulk import edit_issues
from crewroom.actions.inbox import set_subscribed
from crewroom.actions.issues import SavedIssue, create_issue, place_issue, update_issue
from crewroom.api.endpoint import UNKNOWN_CURSOR, Cursor, Endpoint, lists, reply
from crewroom.api.shapes import consequences
from crewroom.api.tracker_shapes import EditedShape, HistoryShape, IssueShape, SavedIssueShape
from runs.triggers import refusals_of
from workspace.errors import Invalid, NotFound
from workspace.filters import IssueFilter
from workspace.forms import BulkEdit, IssueChanges, NewIssue, Placement
from workspace.inputs import Input
from workspace.models import Issue
from workspace.models.issues import NO_SUCH_KEY
from workspace.search.lookup import NO_BOUND
from workspace.search.queries import Search


class Following(Input):
    subscribed: bool


class IssueEndpoint(Endpoint):
    open_to_runs = True

    def issue(self, key: str) -> Issue:
        return Issue.objects.visible_to(self.by).defer("origin").by_key(key)


class Issues(IssueEndpoint):
    @lists(IssueShape, IssueFilter)
    def get(self, request: Request) -> Response:
        """The newest first. A search for a key puts that issue before those that cite it."""
        wanted = IssueFilter.read(request.query_params, ignoring=("cursor", "limit"))
        size, before = Cursor().get_page_size(request) or Cursor.page_size, self._cursor()
        issues, named = wanted.narrow(self.by), []
        if wanted.q:
            search = Search(self.by.workspace_id, wanted.q)
            named = search.named(issues)
            is_narrowed = wanted.model_fields_set != {"q"}
            ids = search.newest(issues if is_narrowed else None, size + 2, before=before)
        else:
            ids = list(issues.filter(pk__lt=before).order_by("-pk").values_list("pk", flat=True)[: size + 1])
        found = IssueShape.by_id([*named, *ids])
        first = [] if "cursor" in request.query_params else named
        in_order = first + sorted(found.keys() - named, reverse=True)
        last = NO_BOUND if len(in_order) <= size or in_order[size - 1] in named else in_order[size - 1]
        address = settings.PUBLIC_URL + request.get_full_path() if settings.PUBLIC_URL else request.build_absolute_uri()
        following = replace_query_param(address, "cursor", last) if len(in_order) > size else None
        return Response({"results": [found[pk].model_dump(mode="json") for pk in in_order[:size]], "next": following})

    @extend_schema(request=NewIssue, responses={201: SavedIssueShape})
    def post(self, request: Request) -> Response:
        return reply(_saved(create_issue(by=self.by, new=self.body(NewIssue))), 201)

    def _cursor(self) -> int:
        text = self.request.query_params.get("cursor") or str(NO_BOUND)
        if not (text.isdecimal() and len(text) < 20 and int(text) <= NO_BOUND):
            raise Invalid.at("cursor", UNKNOWN_CURSOR)
        return int(text)


class OneIssue(IssueEndpoint):
    @extend_schema(responses=IssueShape)
    def get(self, request: Request, key: str) -> Response:
        for pk in Issue.objects.visible_to(self.by).with_key(key).values_list("pk", flat=True):
            return reply(IssueShape.by_id([pk])[pk])
        raise NotFound(NO_SUCH_KEY)

    @extend_schema(request=IssueChanges, responses=SavedIssueShape)
    def patch(self, request: Request, key: str) -> Response:
        return reply(_saved(update_issue(by=self.by, issue=self.issue(key), changes=self.body(IssueChanges))))


class History(IssueEndpoint):
    @lists(HistoryShape)
    def get(self, request: Request, key: str) -> Response:
        return self.page(self.issue(key).history.all(), "created_at", HistoryShape.each)


class Place(IssueEndpoint):
    @extend_schema(request=Placement, responses={204: None})
    def post(self, request: Request, key: str) -> Response:
        place_issue(by=self.by, issue=self.issue(key), placement=self.body(Placement))
        return Response(status=204)


class Subscription(IssueEndpoint):
    open_to_runs = False

    @extend_schema(request=Following, responses={204: None})
    def post(self, request: Request, key: str) -> Response:
        set_subscribed(by=self.by, issue=self.issue(key), subscribed=self.body(Following).subscribed)
        return Response(status=204)


class BulkEdits(Endpoint):
    @extend_schema(request=BulkEdit, responses=EditedShape)
    def post(self, request: Request) -> Response:
        edit = self.body(BulkEdit)
        edited = edit_issues(by=self.by, edit=edit)
        caused = consequences(refusals_of(edited.outcomes) if edit.dry_run else edited.outcomes)
        return reply(EditedShape(starting=edited.starting, blocked=edited.blocked, **caused))


def _saved(saved: SavedIssue) -> SavedIssueShape:
    still_running = [run.pk for run in saved.still_running]
    return SavedIssueShape.of(saved.issue, still_running=still_running, **consequences(saved.outcomes))
