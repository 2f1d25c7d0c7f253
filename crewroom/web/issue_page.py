from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from agents.directory import Directory
from agents.models import Agent
from crewroom.actions.inbox import change_inbox, set_subscribed
from crewroom.actions.issues import update_issue
from crewroom.actions.resume import continue_chain
from crewroom.actions.task_lists import tick_in_description
from crewroom.web.issue_rows import IssueRow, rows_of
from crewroom.web.pages import done, in_workspace, lazy, posted, show
from crewroom.web.prose import Prose
from crewroom.web.roster import states_of
from crewroom.web.timeline import Timeline
from runs.models import ChainStop
from runs.triggers import refusals_of
from workspace.forms import InboxChange, IssueChanges, Tick
from workspace.models import Issue, Notification
from workspace.models.issues import Blocking
from workspace.principal import Principal
from workspace.progress import Progress

MOST_RELATED = 100


@dataclass
class Related:
    issue: Issue

    @cached_property
    def children(self) -> list[IssueRow]:
        return rows_of(self.issue.children.order_by("pk")[:MOST_RELATED]) if self.progress_by_status else []

    @cached_property
    def progress_by_status(self) -> dict[str, int]:
        return dict(self.issue.children.values_list("status").annotate(Count("pk")))

    @cached_property
    def progress(self) -> Progress:
        progress = Progress()
        for status, count in self.progress_by_status.items():
            progress.add(status, count)
        return progress

    @cached_property
    def _is_linked(self) -> bool:
        """Most aren't, and this one small query then spares two larger."""
        return Blocking.objects.filter(Q(from_issue=self.issue) | Q(to_issue=self.issue)).exists()

    @cached_property
    def blockers(self) -> list[Issue]:
        return list(self.issue.blocked_by.only("key", "title", "status").order_by("pk")) if self._is_linked else []

    @property
    def open_blockers(self) -> int:
        return sum(not blocker.is_closed for blocker in self.blockers)

    @property
    def links(self) -> list[tuple[str, list[Issue]]]:
        if not self._is_linked:
            return []
        blocked = self.issue.blocks.only("key", "title", "status").order_by("pk")[:MOST_RELATED]
        return [("Waits for", self.blockers), ("Blocks", list(blocked))]


def visible_issue(by: Principal, key: str) -> Issue:
    return Issue.objects.visible_to(by).select_related("assignee").by_key(key)


@in_workspace("GET", "POST")
def issue_page(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = visible_issue(by, key)
    if request.method == "POST":
        saved = update_issue(by=by, issue=issue, changes=posted(request, IssueChanges))
        return done(f"issue:{issue.pk}", toast=" ".join(outcome.reason for outcome in refusals_of(saved.outcomes)))
    if "X-Region" not in request.headers:
        change_inbox(by=by, entries=Notification.objects.filter(issue=issue), change=InboxChange(read=True))
    directory = Directory(by)
    invited = directory.called(request.GET["mention"]) if "mention" in request.GET else []
    to_an_agent = bool(issue.assignee and issue.assignee.is_agent)
    return show(
        request,
        by,
        "issues/detail.html",
        issue=issue,
        description=lambda: Prose(by, [issue.description], directory).render(
            issue.description, issue.mentions, may_tick=True
        ),
        timeline=lazy(lambda: Timeline(request, by, issue, directory)),
        related=Related(issue),
        labels=issue.labels.order_by("name"),
        subscribers=issue.subscribers.order_by("name"),
        attachments=issue.attachments.order_by("pk"),
        is_overdue=bool(issue.due_date and issue.due_date < timezone.localdate() and not issue.is_closed),
        assignee_states=lambda: (
            states_of(by, Agent.objects.visible_to(by).with_details().filter(pk=issue.assignee_id))
            if to_an_agent
            else []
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
