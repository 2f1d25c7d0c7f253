from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from agents.directory import Directory
from agents.models import Agent, Team
from crewroom.actions.inbox import change_inbox, set_subscribed
from crewroom.actions.issues import update_issue
from crewroom.actions.resume import continue_chain
from crewroom.actions.task_lists import tick_in_description
from crewroom.web.pages import done, in_workspace, is_being_read, lazy, posted, show
from crewroom.web.prose import Prose
from crewroom.web.related import Related
from crewroom.web.roster import states_of
from crewroom.web.timeline import Timeline
from runs.models import ChainStop
from runs.teams.lineup import lineups_of
from runs.triggers import refusals_of
from workspace.errors import NotFound
from workspace.forms import InboxChange, IssueChanges, Tick
from workspace.models import Issue, Notification
from workspace.models.issues import NO_SUCH_KEY
from workspace.precompiled import prepared
from workspace.principal import Principal


def visible_issue(by: Principal, key: str) -> Issue:
    for issue in _issues(by, key.strip().upper()) if key.isprintable() else ():
        return issue
    raise NotFound(NO_SUCH_KEY)


@prepared
def _issues(by: Principal, key: str) -> QuerySet[Issue]:
    return Issue.objects.visible_to(by).filter(key=key).select_related("assignee", "creator", "project")


@in_workspace("GET", "POST")
def issue_page(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = visible_issue(by, key)
    if request.method == "POST":
        saved = update_issue(by=by, issue=issue, changes=posted(request, IssueChanges))
        return done(f"issue:{issue.pk}", toast=" ".join(outcome.reason for outcome in refusals_of(saved.outcomes)))
    related = Related(by, issue)
    if is_being_read(request, "timeline") and related.has("unread"):
        change_inbox(by=by, entries=Notification.objects.filter(issue=issue), change=InboxChange(read=True))
    directory = Directory(by)
    invited = directory.called(request.GET["mention"]) if "mention" in request.GET else []
    to_an_agent = bool(issue.assignee and issue.assignee.is_agent)
    to_a_team = bool(issue.assignee and issue.assignee.is_team)
    return show(
        request,
        by,
        "issues/detail.html",
        issue=issue,
        description=lambda: Prose(by, [issue.description], directory).render(
            issue.description, issue.mentions, may_tick=True
        ),
        timeline=lazy(lambda: Timeline(request, by, related, directory)),
        related=related,
        is_overdue=bool(issue.due_date and issue.due_date < timezone.localdate() and not issue.is_closed),
        assignee_states=lambda: (
            states_of(by, Agent.objects.visible_to(by).with_details().filter(pk=issue.assignee_id))
            if to_an_agent
            else []
        ),
        assignee_lineups=lambda: (
            lineups_of(by, Team.objects.visible_to(by).filter(pk=issue.assignee_id)) if to_a_team else []
        ),
        has_suggestion=bool(invited),
        suggestion=f"@{invited[0].slug} " if invited else "",
    )


@in_workspace("GET")
def edit(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    return show(request, by, "issues/edit.html", issue=visible_issue(by, key))


@in_workspace("POST")
def tick(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = visible_issue(by, key)
    tick_in_description(by=by, issue=issue, tick=posted(request, Tick))
    return done(f"issue:{issue.pk}")


@in_workspace("POST")
def subscribe(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = visible_issue(by, key)
    set_subscribed(by=by, issue=issue, subscribed=request.POST.get("subscribed") == "yes")
    return done(f"issue:{issue.pk}")


@in_workspace("POST")
def go_on(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    stop = get_object_or_404(ChainStop.objects.visible_to(by), pk=id)
    continue_chain(by=by, stop=stop)
    return done(f"issue:{stop.issue_id}")
