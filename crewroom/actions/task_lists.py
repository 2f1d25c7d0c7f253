"""Ticking a task. It changes no words, so it mentions no one and makes no one a writer of the text."""

from django.utils import timezone

from crewroom.actions import events, webhook_news
from crewroom.actions.comment_changes import own_comment
from crewroom.actions.history import record
from crewroom.actions.writing import acting
from workspace.errors import Conflict
from workspace.forms import Tick
from workspace.markdown import with_tick
from workspace.markdown_tasks import basis_of
from workspace.models import Comment, HistoryEntry, Issue
from workspace.models.comments import NOTE_MARK
from workspace.models.webhooks import WebhookEvent
from workspace.principal import Principal


def tick_in_description(*, by: Principal, issue: Issue, tick: Tick) -> None:
    with acting(by):
        issue = Issue.objects.get(pk=issue.pk)
        text, words = _ticked(issue.description, tick)
        if text != issue.description:
            watch = webhook_news.IssueWatch(by, issue)
            issue.description, issue.revision, issue.updated_at = text, issue.revision + 1, timezone.now()
            issue.save()
            watch.tell()
            old, new = ("", words) if tick.done else (words, "")
            record(by.actor, issue, HistoryEntry.Field.TASKS, old, new)
            events.issue_changed(issue)


def tick_in_comment(*, by: Principal, comment: Comment, tick: Tick) -> None:
    with acting(by):
        comment = own_comment(by, comment)
        shown = NOTE_MARK.sub("", comment.body)
        comment.body = comment.body.removesuffix(shown) + _ticked(shown, tick)[0]
        comment.save()
        webhook_news.comment_changed(by, comment, WebhookEvent.COMMENT_UPDATED)
        events.issue_changed(comment.issue)


def _ticked(text: str, tick: Tick) -> tuple[str, str]:
    ticked = with_tick(text, tick.task, tick.done) if tick.basis == basis_of(NOTE_MARK.sub("", text)) else None
    if ticked is None:
        raise Conflict("The text has changed since you saw it. Look again, then tick.")
    return ticked
