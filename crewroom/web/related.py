"""What hangs on an issue. Most have little, so one query first asks what there is."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, QuerySet

from crewroom.web.branch_cards import BranchCard
from crewroom.web.issue_rows import IssueRow, rows_of
from runs.models import Branch, ChainStop, Refusal, Run, TeamRun
from workspace.models import Actor, Attachment, Issue, Label, Notification
from workspace.models.issues import Blocking
from workspace.precompiled import prepared
from workspace.principal import Principal
from workspace.progress import Progress

MOST_RELATED = 100


@dataclass
class Related:
    by: Principal
    issue: Issue

    def has(self, what: str) -> bool:
        return self._there[what]

    @cached_property
    def labels(self) -> list[Label]:
        return _labels(self.issue.pk)

    @cached_property
    def subscribers(self) -> list[Actor]:
        return _subscribers(self.issue.pk)

    @cached_property
    def attachments(self) -> list[Attachment]:
        return list(self.issue.attachments.order_by("pk")) if self.has("files") else []

    @cached_property
    def branches(self) -> list[BranchCard]:
        found = Branch.objects.filter(issue=self.issue).worked_on() if self.has("code") else ()
        return [BranchCard(self.by, branch, branch.tip) for branch in found if branch.tip]

    @cached_property
    def children(self) -> list[IssueRow]:
        return rows_of(list(self._children)[:MOST_RELATED])

    @cached_property
    def progress(self) -> Progress:
        progress = Progress()
        for status, count in Counter(self._children.values()).items():
            progress.add(status, count)
        return progress

    @cached_property
    def blockers(self) -> list[Issue]:
        return list(self.issue.blocked_by.only("key", "title", "status").order_by("pk")) if self.has("blockers") else []

    @property
    def open_blockers(self) -> int:
        return sum(not blocker.is_closed for blocker in self.blockers)

    @property
    def links(self) -> list[tuple[str, list[Issue]]]:
        return [("Waits for", self.blockers), ("Blocks", self._blocked if self.has("blocked") else [])]

    @property
    def _blocked(self) -> list[Issue]:
        return list(self.issue.blocks.only("key", "title", "status").order_by("pk")[:MOST_RELATED])

    @cached_property
    def _children(self) -> dict[int, str]:
        return dict(self.issue.children.order_by("pk").values_list("pk", "status")) if self.has("parts") else {}

    @cached_property
    def _there(self) -> Mapping[str, bool]:
        return _what_there_is(self.by, self.issue.pk)[0]


@prepared
def _what_there_is(by: Principal, issue: int) -> QuerySet[Issue, Any]:
    return Issue.objects.filter(pk=issue).values(
        unread=Exists(Notification.objects.visible_to(by).filter(issue=issue, read=False)),
        files=Exists(Attachment.objects.filter(issue=issue)),
        parts=Exists(Issue.objects.filter(parent=issue)),
        blockers=Exists(Blocking.objects.filter(from_issue=issue)),
        blocked=Exists(Blocking.objects.filter(to_issue=issue)),
        code=Exists(Branch.objects.filter(issue=issue)),
        work=Exists(Run.objects.filter(issue=issue)),
        teamwork=Exists(TeamRun.objects.filter(issue=issue)),
        notices=Exists(Refusal.objects.filter(issue=issue)) | Exists(ChainStop.objects.filter(issue=issue)),
    )


@prepared
def _labels(issue: int) -> QuerySet[Label]:
    return Label.objects.filter(issues=issue).order_by("name")


@prepared
def _subscribers(issue: int) -> QuerySet[Actor]:
    return Actor.objects.filter(subscriptions=issue).order_by("name")
