"""What can be done to a comment once it is posted."""

from django.utils import timezone

from agents.directory import Directory, Mentioned
from crewroom.actions import events, webhook_news
from crewroom.actions.attachments import attach_cited
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.comments import PostedComment
from crewroom.actions.files import discard
from crewroom.actions.inbox import spread_news
from crewroom.actions.start import keep_refusals, preview_runs, request_runs, triggers_on_issue
from crewroom.actions.writing import acting, require_person
from runs.models import Request, Result, Run
from runs.models.runs import UNCLAIMED
from runs.routing import refusals_for_names
from runs.states import TriggerKind
from runs.triggers import Outcome, Trigger
from workspace.errors import Forbidden, NotFound
from workspace.forms import CommentEdit, ReactionChange
from workspace.models import Attachment, Comment, Notification
from workspace.models.comments import NOTE_MARK
from workspace.models.webhooks import WebhookEvent
from workspace.principal import Principal
from workspace.search.index import reindex


def edit_comment(*, by: Principal, comment: Comment, edit: CommentEdit) -> PostedComment:
    """Only the mentions that the edit adds start an agent or reach a person."""
    directory = Directory(by)
    mentioned = directory.mentioned_in(edit.body)
    with acting(by):
        comment = own_comment(by, comment)
        if edit.body == comment.body:
            return PostedComment(comment, [])
        added = directory.added_in(mentioned, old_text=comment.body, old_mentions=comment.mentions)
        comment.body, comment.edited_at = edit.body, timezone.now()
        comment.mentions = mentioned.stored_over(comment.mentions, edit.body)
        comment.save()
        attach_cited(by, comment.issue, comment.body, comment)
        reindex(by.workspace_id, [comment.issue_id])
        webhook_news.comment_changed(by, comment, WebhookEvent.COMMENT_UPDATED)
        spread_news(by, comment.issue, mentioned=added, comment=comment)
        triggers, unresolved = _route(by, comment, added, edit)
        outcomes = [*request_runs(by, triggers), *unresolved]
        keep_refusals(by, outcomes, comment.issue, comment)
        events.issue_changed(comment.issue)
        return PostedComment(comment, outcomes)


def preview_edit(*, by: Principal, comment: Comment, edit: CommentEdit) -> list[Outcome]:
    directory = Directory(by)
    added = directory.added_in(directory.mentioned_in(edit.body), old_text=comment.body, old_mentions=comment.mentions)
    triggers, unresolved = _route(by, comment, added, CommentEdit(body=edit.body))
    return [*preview_runs(by, triggers), *unresolved]


def may_delete(by: Principal, comment: Comment) -> bool:
    return by.is_person and (comment.author_id == by.actor.pk or by.member.is_admin)


def delete_comment(*, by: Principal, comment: Comment) -> None:
    """Its replies stay. A run that was asked for by nothing else, and hasn't started, is called off."""
    with acting(by):
        comment = _current(comment)
        if not may_delete(by, comment):
            raise Forbidden("Only its writer or an admin can delete a comment.")
        comment.body, comment.mentions, comment.deleted_at = "", {}, timezone.now()
        comment.save()
        discard(Attachment.objects.filter(comment=comment))
        for attached in (comment.reactions, comment.refusals, comment.line_comments):
            attached.all().delete()
        webhook_news.comment_changed(by, comment, WebhookEvent.COMMENT_DELETED)
        told = Notification.objects.filter(comment=comment)
        events.inboxes_changed(by.workspace_id, list(told.values_list("member", flat=True)))
        told.delete()
        Run.objects.filter(answer=comment).update(output="", output_is_json=False)
        Result.objects.filter(run__answer=comment).delete()
        queued = Run.objects.filter(UNCLAIMED, issue=comment.issue_id)
        Request.objects.filter(comment=comment, run__in=queued).delete()
        cancel_runs(queued.filter(requests=None), f"{by.actor.name} deleted the comment that asked for it.")
        reindex(by.workspace_id, [comment.issue_id])
        events.issue_changed(comment.issue)


def react(*, by: Principal, comment: Comment, change: ReactionChange) -> None:
    require_person(by, "react")
    with acting(by):
        reactions = _current(comment).reactions
        if change.on:
            reactions.get_or_create(actor=by.actor, emoji=change.emoji)
        else:
            reactions.filter(actor=by.actor, emoji=change.emoji).delete()
        events.announce(by.workspace_id, f"issue:{comment.issue_id}")


def own_comment(by: Principal, comment: Comment) -> Comment:
    """An agent's comments are all under one name, whoever each was for, so no run may rewrite them."""
    if not by.is_person or comment.author_id != by.actor.pk:
        raise Forbidden("Only the person who wrote a comment can edit it.")
    return _current(comment)


def _current(comment: Comment) -> Comment:
    current = Comment.objects.standing().select_related("issue").filter(pk=comment.pk).first()
    if current is None:
        raise NotFound("This comment has been deleted.")
    return current


def _route(by: Principal, comment: Comment, added: Mentioned, edit: CommentEdit) -> tuple[list[Trigger], list[Outcome]]:
    if NOTE_MARK.match(edit.body):
        return [], []
    addressed = {actor.pk: TriggerKind.MENTION for actor in added.actors.values() if actor.can_be_run}
    triggers = triggers_on_issue(addressed, by=by, issue=comment.issue, comment=comment, skip=edit.skip_agents)
    return triggers, refusals_for_names(added)
