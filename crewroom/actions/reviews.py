"""Comments on a diff's lines, which go back to the agent together, as one comment and so as one run."""

import re

from agents.directory import Directory
from crewroom.actions import audit, events
from crewroom.actions.branches import end_wait_for_review
from crewroom.actions.comments import PostedComment, post_comment
from crewroom.actions.writing import acting, require_person
from runs.models import Branch, LineComment, Revision
from runs.patches import FilePatch, read_patch
from workspace.errors import Conflict, Invalid
from workspace.forms import NewComment, NewLineComment, Review
from workspace.inputs import parse
from workspace.models import Audited
from workspace.principal import Principal
from workspace.text import shorten

MAX_DRAFTS = 200


def add_line_comments(*, by: Principal, revision: Revision, comments: list[NewLineComment]) -> list[LineComment]:
    require_person(by, "review a branch")
    diffs = {only: read_patch(revision.patch(only_this_run=only)) for only in {new.only_this_run for new in comments}}
    drafts = [
        LineComment(
            revision=revision, author=by.actor, quote=_quoted(diffs[new.only_this_run], new), **new.model_dump()
        )
        for new in comments
    ]
    with acting(by):
        if (
            LineComment.objects.drafts_of(by).filter(revision__branch=revision.branch_id).count() + len(drafts)
            > MAX_DRAFTS
        ):
            raise Invalid(f"A review can have at most {MAX_DRAFTS} comments. Send these first.")
        events.announce_to(by.workspace_id, by.member.pk, f"drafts:{by.member.pk}")
        return LineComment.objects.bulk_create(drafts)


def delete_draft(*, by: Principal, draft: LineComment) -> None:
    with acting(by):
        LineComment.objects.drafts_of(by).filter(pk=draft.pk).delete()
        events.announce_to(by.workspace_id, by.member.pk, f"drafts:{by.member.pk}")


def send_review(*, by: Principal, revision: Revision, review: Review) -> PostedComment:
    """To the agent that made the revision. If it may not run, the comment is kept, with the reason."""
    with acting(by):
        if why := Branch.objects.select_related("repository", "issue").get(pk=revision.branch_id).why_out_of_reach:
            raise Conflict(why)
        add_line_comments(by=by, revision=revision, comments=review.comments)
        drafts = LineComment.objects.drafts_of(by).filter(revision__branch=revision.branch_id)
        in_order = list(drafts.select_related("revision__branch").order_by("path", "line", "created_at"))
        if not (in_order or review.body.strip()):
            raise Invalid.at("body", "Write something here, or comment on a line first.")
        run, branch = revision.run, revision.branch
        is_named = run.agent.actor in Directory(by).called(run.agent.slug)
        opening = f"{f'@{run.agent.slug}, ' * is_named}I've reviewed {_code(branch.name)}."
        body = "\n\n".join(filter(None, [opening, review.body.strip(), *map(_in_markdown, in_order)]))
        posted = post_comment(by=by, issue=branch.issue, new=parse(NewComment, {"body": body, "parent": run.answer_id}))
        drafts.update(sent_in=posted.comment)
        end_wait_for_review(revision)
        audit.record(
            by, Audited.BRANCH_REVIEWED, branch.name, revision.pk, commit=revision.head, comments=len(in_order)
        )
        return posted


def _quoted(files: list[FilePatch], new: NewLineComment) -> str:
    for file in files:
        if file.path == new.path and (line := file.line_at(new.side, new.line)):
            return line.text[:500].replace("\0", "")
    raise Invalid.at("line", f"The diff has no {new.side} line {new.line} in {shorten(new.path, 200)}.")


def _in_markdown(comment: LineComment) -> str:
    where = f"{_code(comment.path)}, {'removed ' * (comment.side == 'old')}line {comment.line}"
    fence = "`" * max(3, _longest_ticks(comment.quote) + 1)
    return f"{where}:\n\n{fence}\n{comment.quote.replace('\r', '')}\n{fence}\n\n{comment.body.strip()}"


def _code(text: str) -> str:
    ticks, line = "`" * (_longest_ticks(text) + 1), " ".join(text.split())
    return f"{ticks} {line} {ticks}" if "`" in text else f"`{line}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
