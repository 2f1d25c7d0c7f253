"""Making the calls to GitHub, and keeping what they bring. A merge closes the issue."""

from datetime import timedelta
from functools import partial

from django.utils import timezone

from crewroom.actions import audit, events
from crewroom.actions.github_calls import call_github, give_up_opening, look_later
from crewroom.actions.inbox import notify
from crewroom.actions.issues import update_issue
from crewroom.actions.outgoing import Failed, Later, Outcome, Sent, Subject
from crewroom.actions.pull_requests import why_not_to_open
from crewroom.integrations.github import pulls, replies
from crewroom.integrations.github.client import SECONDS, Account, GitHubError, with_github
from runs.models import GitHubCall, GitHubLink, PullRequest
from runs.models.pull_requests import UNSETTLED, PullState
from runs.principal import RunPrincipal
from workspace.forms import IssueChanges
from workspace.models import Audited, HistoryEntry, Issue, Member, Notification, Status
from workspace.models.issues import OPEN
from workspace.models.outgoing import OutgoingState
from workspace.principal import Principal

PAUSES = (5, 30, 120, 300, 600, 1800, 3600, 3600, 3600)  # of an opening. The next poll stands in for a reading's retry
_SHOWN = ("state", "number", "url", "title", "head", "has_conflicts", "stored_standing", "problem")


def _call(call: GitHubCall) -> Outcome:
    pull, link = call.pull_request, call.pull_request.link
    if link is None or (call.opens and pull.state != PullState.OPENING):
        return Failed("It is no longer wanted.")
    if call.opens and (why := why_not_to_open(pull)):
        return Failed(why)
    wanted = pulls.Wanted(link.full_name, link.github_id, pull.branch.name, since=pull.branch.created_at)
    if call.opens:
        work = partial(pulls.open_once, wanted=wanted, asked=pull.asked)
    else:
        number = pull.number if pull.is_open and pull.github_id == link.github_id else None
        work = partial(pulls.read, wanted=wanted, known=pull.standing, number=number)
    try:
        return Sent(detail=with_github(Account(link.api_url, link.secrets["token"]), work, pull.replies))
    except GitHubError as error:
        if error.seconds or (error.may_pass and call.opens):
            return Later(error.message, error.seconds)
        return Failed(error.message, detail=error.status)


def _record(call: GitHubCall, outcome: Outcome) -> None:
    pull = PullRequest.objects.get(pk=call.pull_request_id)
    if pull.link is None or (call.opens and pull.state != PullState.OPENING):
        return
    _note_on_link(pull.link, outcome)
    before, offered = [getattr(pull, name) for name in _SHOWN], {piece.id for piece in pull.offered}
    is_given_up = call.opens and call.state == OutgoingState.FAILED
    pull.problem = "" if is_given_up else call.last_error
    if is_given_up:
        give_up_opening(pull, call.last_error)
    if isinstance(outcome, Sent):
        _take(pull, outcome.detail)
    is_changed = before != [getattr(pull, name) for name in _SHOWN]
    pull.changed_at = timezone.now() if is_changed else pull.changed_at
    pull.save()
    look_later(pull)
    if not is_changed:
        return
    events.issue_changed(pull.branch.issue)
    if {piece.id for piece in pull.offered} - offered:
        by = _acting_for(pull)
        notify(
            {by.member.pk: Notification.Kind.FEEDBACK}, actor=pull.branch.last_run.agent.actor, issue=pull.branch.issue
        )
    if isinstance(outcome, Sent) and outcome.detail.is_new:
        audit.record_of_server(call.workspace_id, Audited.PULL_OPENED, pull.branch.name, pull.pk, address=pull.url)
        call_github(pull)  # its commit may have checks already
    if pull.state not in UNSETTLED:
        _close_if_merged(pull.branch.issue)


def _note_on_link(link: GitHubLink, outcome: Outcome) -> None:
    """GitHub locks out those who keep sending a bad token, so polling slows until a call has worked again."""
    is_refused = isinstance(outcome, Failed) and outcome.detail == 401
    if is_refused or (link.problem and isinstance(outcome, Sent)):
        link.problem = outcome.reason if isinstance(outcome, Failed) else ""
        link.save(update_fields=["problem"])
        events.announce(link.repository.project.workspace_id, "projects")


def _take(pull: PullRequest, reading: pulls.Reading) -> None:
    assert pull.link is not None
    pull.replies, found = reading.replies, reading.pull
    if found is None:
        return
    if pull.state == PullState.MERGED and pull.url == found.html_url and not found.merged_at:
        return  # from a replica of GitHub's that is behind: no merge is ever undone
    pull.state, pull.refusal, pull.push = _state_of(found), "", None
    pull.github_id, pull.number, pull.url, pull.title = pull.link.github_id, found.number, found.html_url, found.title
    pull.head, pull.has_conflicts = found.head.sha, found.mergeable is False
    pull.merged_at, pull.merged_by = found.merged_at, found.merged_by.login if found.merged_by else ""
    pull.stored_standing = reading.standing.model_dump(mode="json")


def _state_of(found: replies.Pull) -> PullState:
    if found.state == "open":
        return PullState.DRAFT if found.draft else PullState.OPEN
    return PullState.MERGED if found.merged_at else PullState.CLOSED


def _close_if_merged(issue: Issue) -> None:
    """With several repositories, once none of its pull requests is open any more."""
    all_its = list(PullRequest.objects.filter(branch__issue=issue).defer("replies").order_by("merged_at"))
    if any(pull.link_id and pull.state in UNSETTLED for pull in all_its):
        return
    merged = [pull for pull in all_its if pull.state == PullState.MERGED and pull.number not in pull.merges_counted]
    for pull in merged:
        PullRequest.objects.filter(pk=pull.pk).update(merges_counted=[*pull.merges_counted, pull.number])
    if not merged or issue.is_closed:
        return
    last = merged[-1]
    moves = HistoryEntry.objects.filter(issue=issue, field=HistoryEntry.Field.STATUS, created_at__gt=last.merged_at)
    if moves.exclude(old__in=OPEN).exists():
        return  # someone has reopened it since, before Crewroom heard of the merge
    by_whom = f" by {last.merged_by}" if last.merged_by else ""
    because = f"Pull request #{last.number} of {last.branch.repository.name} was merged{by_whom}"
    update_issue(by=_acting_for(last), issue=issue, changes=IssueChanges(status=Status.DONE), because=because)


def _acting_for(pull: PullRequest) -> Principal:
    """The person who opened it. Or else the run whose work it is, so that what a merge sets off stays in its chain."""
    if pull.person and pull.asked_by_id == pull.person.pk and pull.person.removed_at is None:
        return Principal.of(pull.person)
    run = pull.branch.last_run
    members = Member.objects.current().filter(workspace=run.workspace_id)
    # An owner only stands in as a member. The chain is still that of the one who left, so it can start no agent.
    member = members.filter(pk=run.person_id).first() or members.first_owner()
    assert member is not None
    return RunPrincipal(run.agent.actor, member, run=run, needs_lease=False)


GITHUB_CALLS = Subject(
    GitHubCall.objects.select_related("pull_request__link", "pull_request__branch", "pull_request__person"),
    _call,
    _record,
    pauses=PAUSES,
    lease=timedelta(seconds=SECONDS + 20),
)
