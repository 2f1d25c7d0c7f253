from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from crewroom.actions import comment_changes
from crewroom.actions.comments import PostedComment, post_comment, preview_comment
from crewroom.actions.task_lists import tick_in_comment
from crewroom.web.composer import show_preview, unticked
from crewroom.web.issue_page import visible_issue
from crewroom.web.pages import done, in_workspace, posted, show
from runs.triggers import runs_of
from workspace.forms import CommentEdit, NewComment, ReactionChange, Tick
from workspace.models import Comment
from workspace.models.comments import EMOJI_NAMES
from workspace.principal import Principal
from workspace.text import holds_words


@in_workspace("POST")
def post(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = visible_issue(by, key)
    return _shown(post_comment(by=by, issue=issue, new=posted(request, NewComment, skip_agents=unticked(request))))


@in_workspace("POST")
def preview(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = visible_issue(by, key)
    return show_preview(request, by, lambda: preview_comment(by=by, issue=issue, new=posted(request, NewComment)))


@in_workspace("GET")
def reply(request: HttpRequest, by: Principal, key: str, id: UUID) -> HttpResponse:
    issue = visible_issue(by, key)
    return show(request, by, "issues/reply.html", issue=issue, parent=get_object_or_404(issue.comments, pk=id))


@in_workspace("GET", "POST")
def edit(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    comment = _comment(by, id)
    if request.method == "GET":
        return show(request, by, "issues/edit_comment.html", comment=comment_changes.own_comment(by, comment))
    edited = posted(request, CommentEdit, skip_agents=unticked(request))
    return _shown(comment_changes.edit_comment(by=by, comment=comment, edit=edited))


@in_workspace("POST")
def preview_edit(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    comment = _comment(by, id)
    return show_preview(
        request, by, lambda: comment_changes.preview_edit(by=by, comment=comment, edit=posted(request, CommentEdit))
    )


@in_workspace("POST")
def delete(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    comment = _comment(by, id)
    comment_changes.delete_comment(by=by, comment=comment)
    return done(f"issue:{comment.issue_id}")


@in_workspace("GET", "POST")
def react(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    comment = _comment(by, id)
    if request.method == "GET":
        offered = [
            (emoji, name) for emoji, name in EMOJI_NAMES.items() if holds_words(name, request.GET.get("find", ""))
        ]
        return show(request, by, "issues/reactions.html", offered=offered)
    comment_changes.react(by=by, comment=comment, change=posted(request, ReactionChange))
    return done(f"issue:{comment.issue_id}")


@in_workspace("POST")
def tick(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    comment = _comment(by, id)
    tick_in_comment(by=by, comment=comment, tick=posted(request, Tick))
    return done(f"issue:{comment.issue_id}")


def _comment(by: Principal, id: UUID) -> Comment:
    return get_object_or_404(Comment.objects.visible_to(by), pk=id)


def _shown(said: PostedComment) -> HttpResponse:
    return done(f"issue:{said.comment.issue_id}", reveal=f"comment-{said.comment.pk}" if runs_of(said.outcomes) else "")
