"""Reviewing a branch: its diff, comments on lines, and Push."""

from uuid import UUID

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404

from crewroom.actions import reviews
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.pushes import push_revision
from crewroom.downloads import patch_download
from crewroom.web.branch_cards import BranchCard
from crewroom.web.pages import done, go, in_workspace, lazy, number_in, posted, show
from crewroom.web.patch_html import colored, shown_files
from runs.models import LineComment, Revision
from runs.models.runs import PROMPTS
from runs.patches import FilePatch, read_patch
from workspace.forms import NewLineComment, Review
from workspace.principal import Principal


@in_workspace("GET")
def changes(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    revision, only_this_run = _revision(by, id), _only_this_run(request)
    branch, comments = (
        revision.branch,
        LineComment.objects.visible_to(by).select_related("author").order_by("created_at"),
    )
    return show(
        request,
        by,
        "changes/detail.html",
        revision=revision,
        branch=branch,
        issue=branch.issue,
        card=BranchCard(by, branch, revision),
        only_this_run=only_this_run,
        query="?only=run" * only_this_run,
        size=revision.change if only_this_run else revision.total,
        revisions=branch.revisions.select_related("run__agent__actor")
        .defer(*(f"run__{name}" for name in PROMPTS))
        .order_by("created_at"),
        files=lazy(lambda: shown_files(_files(request, revision))),
        # A removed line's number is that of the one diff's own old side.
        line_comments=comments.filter(Q(side="new") | Q(only_this_run=only_this_run), revision=revision),
        drafts=LineComment.objects.drafts_of(by).filter(revision__branch=branch).order_by("path", "line"),
    )


@in_workspace("GET")
def colors(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    for file in _files(request, _revision(by, id))[number_in(request, "file") :][:1]:
        return JsonResponse({"lines": colored(file)})
    raise Http404


@in_workspace("GET")
def patch(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    return patch_download(_revision(by, id), only_this_run=_only_this_run(request))


@in_workspace("POST")
def add_comment(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    revision = _revision(by, id)
    reviews.add_line_comments(by=by, revision=revision, comments=[posted(request, NewLineComment)])
    return done(f"drafts:{by.member.pk}")


@in_workspace("POST")
def delete_comment(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    reviews.delete_draft(by=by, draft=get_object_or_404(LineComment.objects.drafts_of(by), pk=id))
    return done(f"drafts:{by.member.pk}")


@in_workspace("GET", "POST")
def send(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    revision = _revision(by, id)
    if request.method == "GET":
        drafts = LineComment.objects.drafts_of(by).filter(revision__branch=revision.branch_id).order_by("path", "line")
        refused = refusal_to_run(revision.run.agent, by.member)
        return show(request, by, "changes/send.html", revision=revision, drafts=drafts, refused=refused)
    sent = reviews.send_review(by=by, revision=revision, review=posted(request, Review))
    return go(
        request, "issue", by.member.workspace.slug, revision.branch.issue.key, query=f"#comment-{sent.comment.pk}"
    )


@in_workspace("POST")
def push(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    revision = _revision(by, id)
    push_revision(by=by, revision=revision)
    return done(f"issue:{revision.branch.issue_id}")


def _revision(by: Principal, id: UUID) -> Revision:
    return get_object_or_404(Revision.objects.visible_to(by), pk=id)


def _only_this_run(request: HttpRequest) -> bool:
    return request.GET.get("only") == "run"


def _files(request: HttpRequest, revision: Revision) -> list[FilePatch]:
    return read_patch(revision.patch(only_this_run=_only_this_run(request)))
