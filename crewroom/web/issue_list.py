from dataclasses import dataclass
from itertools import groupby

from django.db.models import Case, Count, Exists, OuterRef, When
from django.http import HttpRequest, HttpResponse

from crewroom.actions.issues import create_issue, preview_new_issue
from crewroom.web.composer import show_preview, unticked
from crewroom.web.pages import Window, go, in_workspace, posted, show
from crewroom.web.roster import pickable_agents, pickable_people
from runs.models import Run
from workspace.errors import Invalid
from workspace.forms import IssueFields, NewIssue
from workspace.models import Issue, Priority, Status
from workspace.principal import Principal

_OPEN = [Status.IN_PROGRESS, Status.IN_REVIEW, Status.BLOCKED, Status.TODO, Status.BACKLOG]
_CLOSED = [Status.DONE, Status.CANCELLED]
_TABS = {"open": _OPEN, "closed": _CLOSED, "all": _OPEN + _CLOSED}
_MOST_PRESSING_FIRST = [Priority.URGENT, Priority.HIGH, Priority.MEDIUM, Priority.LOW, Priority.NONE]


@dataclass(frozen=True)
class Group:
    status: Status
    total: int
    issues: list[Issue]


@in_workspace("GET")
def issue_list(request: HttpRequest, by: Principal, mine: bool = False) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    tab = request.GET.get("tab", "") if request.GET.get("tab") in _TABS else "all" if query else "open"
    issues = Issue.objects.visible_to(by).matching(query).filter(status__in=_TABS[tab])
    issues = issues.filter(assignee=by.actor) if mine else issues
    totals = dict(issues.values_list("status").annotate(Count("pk")))
    rows = (
        issues.select_related("assignee")
        .defer("description", "search_text")
        .annotate(is_worked_on=Exists(Run.objects.under_way().filter(issue=OuterRef("pk"))))
        .order_by(_rank("status", _TABS["all"]), _rank("priority", _MOST_PRESSING_FIRST), "-number")
    )
    window = Window(request, rows, 100)
    groups = [
        Group(Status(status), totals.get(status, 0), list(same))
        for status, same in groupby(window.rows, lambda issue: issue.status)
    ]
    return show(request, by, "issues/list.html", groups=groups, window=window, tab=tab, query=query, mine=mine)


@in_workspace("GET", "POST")
def new_issue(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "GET":
        choices = {"statuses": Status.choices, "priorities": Priority.choices}
        return show(request, by, "issues/new.html", agents=pickable_agents(by), people=pickable_people(by), **choices)
    issue = create_issue(by=by, new=posted(request, NewIssue, skip_agents=unticked(request))).issue
    return go(request, "issue", by.member.workspace.slug, issue.key)


@in_workspace("POST")
def new_issue_preview(request: HttpRequest, by: Principal) -> HttpResponse:
    try:
        outcomes = preview_new_issue(by=by, new=posted(request, IssueFields))
    except Invalid:
        outcomes = []  # sending it will say what is wrong
    return show_preview(request, by, outcomes)


def _rank(field: str, order: list[Status] | list[Priority]) -> Case:
    return Case(*(When(**{field: value}, then=position) for position, value in enumerate(order)))
