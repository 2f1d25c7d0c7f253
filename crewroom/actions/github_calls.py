"""When to call GitHub about a pull request: after a push, on a delivery, at a person's word, and by the clock."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from crewroom.actions import events
from crewroom.actions.inbox import notify
from crewroom.actions.outgoing import store
from crewroom.actions.writing import writing
from runs.models import Branch, GitHubCall, GitHubLink, PullRequest
from runs.models.pull_requests import PullState
from workspace.models import Notification
from workspace.models.outgoing import OutgoingState
from workspace.precompiled import precompiled

OFTEN, WITH_A_WEBHOOK, WHEN_QUIET = timedelta(minutes=1), timedelta(minutes=10), timedelta(minutes=30)
QUIET_AFTER, WEBHOOK_TRUSTED_FOR = timedelta(days=7), timedelta(days=1)
POLLED_AT_ONCE = 25  # each 15 s, at five requests each: well under GitHub's 900 a minute


def followed(branch: Branch, link: GitHubLink) -> PullRequest:
    """Like all here, within `writing`."""
    pull, _ = PullRequest.objects.update_or_create(branch=branch, defaults={"link": link})
    return pull


def call_github(pull: PullRequest, *, opens: bool = False) -> None:
    """A reading that is under way may have missed the news, but one that still waits will do."""
    assert pull.link is not None
    if not pull.calls.filter(opens=opens, state=OutgoingState.WAITING).exists():
        workspace_id = pull.branch.issue.workspace_id
        store(GitHubCall(workspace_id=workspace_id, receiver=str(pull.link_id), pull_request=pull, opens=opens))
    look_later(pull)


def look_later(pull: PullRequest) -> None:
    assert pull.link is not None
    now, heard = timezone.now(), pull.link.delivered_at
    pause = WITH_A_WEBHOOK if heard and now - heard < WEBHOOK_TRUSTED_FOR else OFTEN
    pull.look_at = now + (WHEN_QUIET if pull.link.problem or now - pull.changed_at > QUIET_AFTER else pause)
    pull.save(update_fields=["look_at"])


def follow_push(branch: Branch) -> None:
    """However it ended. A pushed branch is watched from now on, since someone may open its pull request by hand."""
    if link := GitHubLink.objects.filter(repository=branch.repository_id).first():
        pull = followed(branch, link)
        pull.changed_at = timezone.now()
        pull.save(update_fields=["changed_at"])
        _go_on(pull)


def give_up_opening(pull: PullRequest, why: str) -> None:
    pull.state, pull.refusal, pull.push = PullState.NONE, why, None
    pull.save(update_fields=["state", "refusal", "push"])
    if pull.asked_by and pull.person and pull.person.removed_at is None:
        notify({pull.person.pk: Notification.Kind.PULL_FAILED}, actor=pull.asked_by, issue=pull.branch.issue)
    events.issue_changed(pull.branch.issue)


def poll_github() -> None:
    for pk, workspace_id in _due(timezone.now()):
        with writing(workspace_id):
            for pull in PullRequest.objects.filter(pk=pk, link__isnull=False, look_at__lte=timezone.now()):
                if pull.is_open or pull.state == PullState.OPENING or not pull.branch.issue.is_closed:
                    _go_on(pull)
                else:
                    PullRequest.objects.filter(pk=pk).update(look_at=None)


@precompiled
def _due(now: datetime) -> QuerySet[PullRequest, tuple[UUID, UUID]]:
    due = PullRequest.objects.filter(look_at__lte=now, link__isnull=False).order_by("look_at")
    return due.values_list("pk", "branch__issue__workspace")[:POLLED_AT_ONCE]


def _go_on(pull: PullRequest) -> None:
    is_being_pushed = pull.push and not pull.push.ended_at
    if pull.state != PullState.OPENING:
        call_github(pull)
    elif pull.push and pull.push.problem:
        give_up_opening(pull, "The branch couldn't be pushed.")
    elif not (is_being_pushed or pull.calls.filter(opens=True, ended_at=None).exists()):
        call_github(pull, opens=True)
    look_later(pull)
