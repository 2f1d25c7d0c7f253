from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.directory import Directory, Mentioned, actors_visible_to
from crewroom.actions import events, webhook_news
from crewroom.actions.attachments import attach_cited
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.inbox import spread_news
from crewroom.actions.start import keep_refusals, preview_runs, request_runs, triggers_on_issue
from crewroom.actions.tracker_events import store_event
from crewroom.actions.writing import acting
from runs.models.automations import EventKind
from runs.principal import RunPrincipal
from runs.routing import addressed_by_comment, refusals_for_names
from runs.states import RefusalCode, TriggerKind
from runs.triggers import Outcome, Trigger
from runs.trust import is_untrusted
from workspace.errors import Invalid
from workspace.forms import NewComment
from workspace.models import Actor, Comment, Issue, Notification
from workspace.models.webhooks import WebhookEvent
from workspace.precompiled import precompiled_update, prepared
from workspace.principal import Principal
from workspace.scopes import Scope
from workspace.search.index import add_words


@dataclass(frozen=True)
class PostedComment:
    comment: Comment
    outcomes: list[Outcome]


def post_comment(*, by: Principal, issue: Issue, new: NewComment) -> PostedComment:
    mentioned = Directory(by).mentioned_in(new.body)  # before the lock: a long text takes time to parse
    with acting(by):
        if not _is_routed_as(issue):
            issue.refresh_from_db(fields=["assignee", "status", "project"])
        comment = _draft(by, issue, new, mentioned)
        comment.save()
        _touch(issue.pk, timezone.now())
        attach_cited(by, issue, comment.body, comment)
        add_words(issue.pk, comment.body)
        webhook_news.comment_changed(by, comment, WebhookEvent.COMMENT_CREATED)
        spread_news(
            by,
            issue,
            to_subscribers=Notification.Kind.COMMENT,
            mentioned=mentioned,
            comment=comment,
            following=[by.actor],
        )
        triggers, unresolved = _route(by, comment, mentioned, new.skip_agents)
        outcomes = [*request_runs(by, triggers), *unresolved]
        keep_refusals(by, outcomes, issue, comment)
        if not comment.is_note:
            store_event(by, EventKind.COMMENT_POSTED, issue, comment=comment)
        events.issue_changed(issue)
    return PostedComment(comment, outcomes)


def preview_comment(*, by: Principal, issue: Issue, new: NewComment) -> list[Outcome]:
    """Who would run, and who would not and why. Agents that the writer unticked are still listed."""
    mentioned = Directory(by).mentioned_in(new.body)
    triggers, unresolved = _route(by, _draft(by, issue, new, mentioned), mentioned, skip=[])
    return [*preview_runs(by, triggers), *unresolved]


def _draft(by: Principal, issue: Issue, new: NewComment, mentioned: Mentioned) -> Comment:
    parent = next(iter(_comment_on(issue.pk, new.parent)), None) if new.parent else None
    if new.parent and parent is None:
        raise Invalid.at("parent", "This issue has no comment with this id.")
    return Comment(
        issue=issue,
        author=by.actor,
        team_id=_team_led_by(by),
        parent=parent,
        root_id=parent.thread_id if parent else None,
        body=new.body,
        mentions=mentioned.for_storage(),
        untrusted=is_untrusted(by),
    )


@prepared
def _comment_on(issue_id: int, id: UUID) -> QuerySet[Comment]:
    return Comment.objects.select_related("author").filter(issue=issue_id, pk=id)


def _is_routed_as(issue: Issue) -> bool:
    """Whether what decides who hears a comment is still as it was read, before the lock."""
    return _routing_of(issue.pk) == [(issue.assignee_id, issue.status, issue.project_id)]


@prepared
def _routing_of(issue_id: int) -> QuerySet[Issue, Any]:
    return Issue.objects.filter(pk=issue_id).values_list("assignee", "status", "project")


@precompiled_update
def _touch(issue_id: int, now: datetime) -> tuple[QuerySet[Issue], dict[str, Any]]:
    return Issue.objects.filter(pk=issue_id), {"updated_at": now}


def _team_led_by(by: Principal) -> UUID | None:
    team_run = by.run.team_run if isinstance(by, RunPrincipal) else None
    return team_run.team_id if team_run and team_run.plan.leader == by.actor.pk else None


def _answered_in(by: Principal, parent: Comment) -> Actor:
    """The team that it speaks for, unless that is hidden from the writer."""
    team = actors_visible_to(by).filter(pk=parent.team_id).first() if parent.team_id else None
    return team or parent.author


def _route(
    by: Principal, comment: Comment, mentioned: Mentioned, skip: list[UUID]
) -> tuple[list[Trigger], list[Outcome]]:
    if comment.is_note:
        return [], []
    issue = comment.issue
    addressed = addressed_by_comment(
        author=by.actor,
        mentioned=mentioned,
        replies_to=_answered_in(by, comment.parent) if comment.parent else None,
        assignee=issue.assignee,
        status=issue.status,
    )
    triggers = triggers_on_issue(addressed, by=by, issue=issue, comment=comment, skip=skip)
    return [trigger for trigger in triggers if _is_meant(trigger, by)], refusals_for_names(mentioned)


def _is_meant(trigger: Trigger, by: Principal) -> bool:
    """A plain comment by someone who may not run the assignee is just a comment, and gets no refusal."""
    if trigger.kind != TriggerKind.COMMENT:
        return True
    refused = refusal_to_run(trigger.agent, by.member)
    return Scope.RUN in by.scopes and (refused is None or refused.refusal != RefusalCode.NO_ACCESS)
