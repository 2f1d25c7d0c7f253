"""Finding, opening and reading a branch's pull request."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from crewroom.integrations.github import replies
from crewroom.integrations.github.checks import checks_of
from crewroom.integrations.github.client import GitHub, GitHubError
from runs.pull_requests import Remark, Standing

_REPO = "/repos/{+repo}"
_PULL = _REPO + "/pulls/{number}"
_KINDS: dict[str, Any] = {name.upper(): name for name in ("approved", "changes_requested", "dismissed")}


@dataclass(frozen=True)
class Wanted:
    repo: str
    github_id: int
    branch: str
    since: datetime  # one that was closed before this was for another branch of the same name


@dataclass(frozen=True)
class Reading:
    pull: replies.Pull | None
    standing: Standing
    replies: dict[str, Any]
    is_new: bool = False  # this very call opened it


async def read(github: GitHub, wanted: Wanted, known: Standing, number: int | None) -> Reading:
    """`number` is that of the open one, if there is one."""
    if number is None:
        found = await _find(github, wanted)
        if found is None:
            return Reading(None, known, github.replies)
        number = found.number
    pull = await github.one(replies.Pull, _PULL, repo=wanted.repo, number=number)
    if not pull.head.is_of(wanted.github_id):
        raise _replaced(wanted)
    checks, lacks = await checks_of(github, wanted.repo, pull.head.sha, known.checks)
    standing = Standing(checks=checks, remarks=await _remarks(github, wanted.repo, number), lacks=lacks)
    return Reading(pull, standing, github.replies)


async def open_once(github: GitHub, wanted: Wanted, asked: Mapping[str, Any]) -> Reading:
    """Looks first: a person may have opened it, or an attempt whose answer was lost."""
    if found := await _find(github, wanted):
        return await read(github, wanted, Standing(), found.number)
    try:
        data = {"head": wanted.branch, **asked}
        made = await github.create(replies.Pull, _REPO + "/pulls", data, repo=wanted.repo)
    except GitHubError as error:
        if error.status == 422 and (found := await _find(github, wanted)):  # someone was quicker
            return await read(github, wanted, Standing(), found.number)
        raise
    return Reading(made, Standing(), {}, is_new=True)


async def _find(github: GitHub, wanted: Wanted) -> replies.Pull | None:
    """The open one, or else the newest. The owner is asked for anew, since a repository can be handed over."""
    repo = await github.one(replies.Repo, _REPO, repo=wanted.repo)
    if repo.id != wanted.github_id:
        raise _replaced(wanted)
    head = f"{repo.full_name.partition('/')[0]}:{wanted.branch}"
    listed = await github.all(
        replies.Pull, _REPO + "/pulls{?head,state,per_page}", repo=repo.full_name, head=head, state="all"
    )
    # A fork can have the same branch, and even the same owner.
    ours = [pull for pull in listed if pull.head.is_of(wanted.github_id) and pull.head.ref == wanted.branch]
    current = [pull for pull in ours if not (pull.closed_at and pull.closed_at < wanted.since)]
    return max(current, key=lambda pull: (pull.state == "open", pull.number), default=None)


async def _remarks(github: GitHub, repo: str, number: int) -> list[Remark]:
    reviews = await github.all(replies.Review, _PULL + "/reviews{?per_page}", repo=repo, number=number)
    newest_first = {"sort": "created", "direction": "desc"}  # so that it is the oldest that are left out
    path = _PULL + "/comments{?sort,direction,per_page}"
    comments = await github.all(replies.LineComment, path, repo=repo, number=number, **newest_first)
    drafts = {review.id for review in reviews if review.submitted_at is None}  # the token's owner's own
    remarks = [
        Remark(
            id=f"review-{review.id}",
            author=_login(review.user),
            kind=_KINDS.get(review.state, "commented"),
            body=review.body,
            url=review.html_url,
            created_at=review.submitted_at,
        )
        for review in reviews
        if review.submitted_at
    ]
    remarks += [
        Remark(
            id=f"comment-{comment.id}",
            author=_login(comment.user),
            kind="line",
            body=comment.body,
            url=comment.html_url,
            path=comment.path,
            line=comment.line or comment.original_line,
            outdated=comment.line is None and comment.subject_type != "file",
            quote="\n".join(comment.diff_hunk.splitlines()[-4:]),
            created_at=comment.created_at,
        )
        for comment in reversed(comments)
        if comment.pull_request_review_id not in drafts
    ]
    # A comment that is written while the pages are read pushes another onto the next page.
    return sorted({remark.id: remark for remark in remarks}.values(), key=lambda remark: remark.created_at)


def _replaced(wanted: Wanted) -> GitHubError:
    return GitHubError(f"{wanted.repo} is now another repository. An admin can connect it again.")


def _login(user: replies.User | None) -> str:
    return (user and user.login) or "ghost"  # GitHub's own name for a deleted account
