"""Opening a branch's pull request: a person's own act, or an agent's side effect. It is pushed first if need be."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.config import SideEffectPolicy
from agents.models import Agent, Daemon
from agents.policy import OPEN_PULL_REQUEST
from crewroom import protocol
from crewroom.actions import audit, events
from crewroom.actions.github_calls import call_github, follow_push, followed, look_later
from crewroom.actions.inbox import tell_its_person
from crewroom.actions.policies import verdict_on
from crewroom.actions.pushes import (
    daemon_as_approved,
    daemon_to_push_with,
    note_refusal,
    order_push,
    push_revision,
    why_agent_may_not,
)
from crewroom.actions.writing import acting, require_person
from crewroom.masking import Masker, map_strings
from runs.models import Approval, Branch, GitHubLink, PullRequest, Push, Revision, Run
from runs.models.events import as_json
from runs.models.pull_requests import PullState
from runs.principal import RunPrincipal
from runs.pull_requests import MAX_TITLE, NewPullRequest
from runs.states import RunStatus
from workspace.errors import Conflict, Denied, Forbidden
from workspace.models import Audited
from workspace.principal import Principal
from workspace.text import shorten

AS_A_CALL = "pull_request"  # the id of an approval's call
_NOT_CONNECTED = "isn't connected to GitHub. An admin can connect it under Settings, GitHub."


def may_open(by: Principal, revision: Revision) -> bool:
    """Whoever may push it; and once it is pushed, whoever may run its agent, though its computer be gone."""
    is_pushed = revision.branch.pushed == revision.head
    if is_pushed and Agent.objects.runnable_by(by.member).filter(pk=revision.run.agent_id).exists():
        return True
    return daemon_to_push_with(by, revision.branch) is not None


def why_not_to_open(pull: PullRequest) -> str:
    """Asked again at each attempt, which may come days after it was ordered."""
    branch, person = pull.branch, pull.person
    assert person and pull.asked_by and branch.tip
    if person.removed_at:
        return "Whoever asked for it is no longer in the workspace."
    if pull.asked_by.is_agent:
        asking = Run.objects.filter(issue=branch.issue_id, agent=pull.asked_by.pk, wants_pull_request__isnull=False)
        run = asking.filter(person=person, status=RunStatus.SUCCEEDED).latest("finished_at")
        return shorten(why_agent_may_not(run, {OPEN_PULL_REQUEST: run.wants_pull_request or {}}), 500)
    pushed = branch.revisions.filter(head=branch.pushed).first() or branch.tip
    return "" if may_open(Principal.of(person), pushed) else f"{person.actor.name} may no longer open it."


def usual_title(branch: Branch) -> str:
    return shorten(f"{branch.issue.key}: {branch.issue.title}", MAX_TITLE)


def open_pull_request(*, by: Principal, revision: Revision, new: NewPullRequest) -> PullRequest:
    """With that very commit. If the branch has one already, or is about to, that is returned and nothing is done."""
    require_person(by, "open a pull request")
    with acting(by):
        revision = Revision.objects.visible_to(by).get(pk=revision.pk)
        branch = revision.branch
        link = _link_of(branch)
        if not may_open(by, revision):
            raise Forbidden("Only someone who may push this branch, or run its agent, can open its pull request.")
        if (pull := followed(branch, link)).state != PullState.NONE:
            return pull
        if revision.pk != branch.tip_id:
            raise Conflict("The branch has changed since. Look at its latest changes, and open it from there.")
        push = None if branch.pushed == revision.head else push_revision(by=by, revision=revision)
        return _order(by, pull, _in_full(new, branch, link, by.actor.name), push)


def refresh(*, by: Principal, pull: PullRequest) -> None:
    with acting(by):
        call_github(followed(pull.branch, _link_of(pull.branch)))


def ask_to_open(by: RunPrincipal, new: NewPullRequest) -> str:
    """Returns what the agent is told."""
    setup = by.run.agent.accepted_version.unseal()
    policy, masker = setup.config.side_effect_policy, Masker(setup.secrets.all())
    if not by.run.has_checkout:
        raise Conflict("This run has no branch: its issue's project has no repository.")
    if policy == SideEffectPolicy.DENY:
        raise Denied("Refused: this agent's side-effect policy is deny. A person can review the branch and open it.")
    with acting(by):
        connected = Branch.objects.filter(issue=by.run.issue_id, repository__github__isnull=False)
        if not connected.exists():
            raise Conflict(f"This issue's repository {_NOT_CONNECTED}")
        taken = PullRequest.objects.filter(branch__in=connected).exclude(state=PullState.NONE)
        if taken.count() == connected.count():
            raise Conflict("This branch has its pull request already. To add your changes to it, call push_branch.")
        by.run.update(wants_pull_request=map_strings(new.model_dump(exclude_unset=True), masker.mask))
    when = "if a person then allows it" if policy == SideEffectPolicy.CONFIRM else "without asking"
    return f"When this run has succeeded, the branch will be pushed and its pull request opened, {when}."


def open_as_asked(run: Run) -> list[UUID]:
    """At its end, under the policies as they stand then. Returns the branches whose push it has seen to."""
    assert run.wants_pull_request is not None
    if not (verdict := verdict_on(run, OPEN_PULL_REQUEST, run.wants_pull_request)).allowed:
        note_refusal(run, OPEN_PULL_REQUEST, verdict, "No pull request was opened.")
        return []
    policy, daemon = run.agent.accepted_version.config.side_effect_policy, run.runtime and run.runtime.daemon
    branches = Branch.objects.worked_on().filter(issue=run.issue_id, repository__github__isnull=False)
    seen_to = []
    for branch in branches if policy != SideEffectPolicy.DENY else ():
        pull = followed(branch, link := _link_of(branch))
        if not (daemon and branch.tip) or pull.state != PullState.NONE:
            continue
        asked = _in_full(NewPullRequest.model_construct(**run.wants_pull_request), branch, link, run.agent.name)
        if policy == SideEffectPolicy.ALLOW and not branch.tip.conflicts:
            _order_for(run, pull, branch.tip, daemon, asked)
        else:
            call = _as_call(branch.tip, link, asked)
            Approval.objects.create(run=run, kind=Approval.Kind.PUSH, key=str(branch.tip.pk), call=call)
        seen_to.append(branch.pk)
    if not seen_to:
        run.update(
            warning="No pull request was opened: the branch has no changes or has one, or that's not allowed now."
        )
    tell_its_person(run)
    return seen_to


def open_approved(approval: Approval) -> None:
    """With the very words that the person saw."""
    revision, run, shown = Revision.objects.get(pk=approval.key), approval.run, approval.call["input"]
    pull = followed(revision.branch, link := _link_of(revision.branch))
    if pull.state != PullState.NONE:
        raise Conflict("This branch has its pull request by now. Refuse this, and push by hand if you want to.")
    asked = {name: shown[name] for name in NewPullRequest.model_fields} | {"base": link.base}
    call = _as_call(revision, link, asked)
    daemon = daemon_as_approved(approval, call, OPEN_PULL_REQUEST, run.wants_pull_request or {})
    _order_for(run, pull, revision, daemon, asked)


def _link_of(branch: Branch) -> GitHubLink:
    if link := GitHubLink.objects.select_related("repository").filter(repository=branch.repository_id).first():
        return link
    raise Conflict(f"{branch.repository.name} {_NOT_CONNECTED}")


def _in_full(new: NewPullRequest, branch: Branch, link: GitHubLink, author: str) -> dict[str, Any]:
    """As GitHub takes it. There it will bear the name of the token's owner, so its text says whose it is."""
    issue = branch.issue
    page = f"{settings.BASE_URL}/w/{issue.workspace.slug}/issues/{issue.key}"
    body = f"{new.body.strip()}\n\nOpened by {author} for [{issue.key}]({page}) in Crewroom.".lstrip()
    return {
        "title": shorten(new.title, MAX_TITLE) or usual_title(branch),
        "body": body,
        "draft": new.draft,
        "base": link.base,
    }


def _order_for(run: Run, pull: PullRequest, revision: Revision, daemon: Daemon, asked: Mapping[str, Any]) -> None:
    by = RunPrincipal.at_work(run)
    _order(by, pull, asked, None if revision.branch.pushed == revision.head else order_push(revision, daemon, by))


def _order(by: Principal, pull: PullRequest, asked: Mapping[str, Any], push: Push | None) -> PullRequest:
    pull.state, pull.asked, pull.push, pull.refusal, pull.problem = PullState.OPENING, dict(asked), push, "", ""
    pull.asked_by, pull.person, pull.changed_at = by.actor, by.member, timezone.now()
    pull.save()
    audit.record(by, Audited.PULL_ORDERED, pull.branch.name, pull.pk, into=asked["base"], draft=asked["draft"])
    if push and push.ended_at:
        follow_push(pull.branch)
    elif push:
        look_later(pull)
    else:
        call_github(pull, opens=True)
    events.issue_changed(pull.branch.issue)
    return pull


def _as_call(revision: Revision, link: GitHubLink, asked: Mapping[str, Any]) -> dict[str, object]:
    branch = revision.branch
    what = {"repository": branch.repository.address, "branch": branch.name, "commit": revision.head}
    what |= {"into": asked["base"], "as": link.login, **{name: asked[name] for name in ("draft", "title", "body")}}
    title = f"pushing {branch.name} and opening a pull request"
    return as_json(protocol.ToolCall(id=AS_A_CALL, title=title, action="push", input=what))
