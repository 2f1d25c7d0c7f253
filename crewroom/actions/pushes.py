"""Pushing a branch: a person's own act, or an agent's side effect."""

from collections.abc import Collection, Mapping
from uuid import UUID

from django.utils import timezone
from pydantic import JsonValue

from agents.config import SideEffectPolicy
from agents.models import Agent, Daemon
from agents.policy import OPEN_PULL_REQUEST, PUSH_BRANCH, Arguments, Verdict
from crewroom import git_address, protocol
from crewroom.actions import audit, events
from crewroom.actions.branches import checkout_of, end_wait_for_review
from crewroom.actions.github_calls import follow_push
from crewroom.actions.history import record
from crewroom.actions.inbox import notify, tell_its_person
from crewroom.actions.policies import verdict_on
from crewroom.actions.writing import acting, require_person, writing
from runs.models import Approval, Branch, Push, Revision, Run, ToolUse
from runs.models.events import as_json
from runs.principal import RunPrincipal
from workspace.errors import Conflict, Denied, Forbidden
from workspace.models import Audited, HistoryEntry, Member, Notification, Repository
from workspace.principal import Principal
from workspace.text import shorten


def daemon_to_push_with(by: Principal, branch: Branch) -> Daemon | None:
    return next(iter(_daemons_open_to(by.member, branch)), None)


def _daemons_open_to(person: Member, branch: Branch) -> list[Daemon]:
    """Those that worked on it, the last first, and are the person's own or still used by an agent they may run."""
    runs = Run.objects.filter(issue=branch.issue_id, has_checkout=True, runtime__isnull=False)
    runnable = Agent.objects.runnable_by(person).active().filter(pk__in=runs.values("agent")).with_details()
    lent = {agent.runtime.daemon_id for agent in runnable if agent.runtime and not agent.has_lost_its_runtime}
    paired = Daemon.objects.paired().filter(runtimes__runs__in=runs).order_by("-runtimes__runs__claimed_at")
    return [daemon for daemon in paired if daemon.pk in lent or daemon.owner_id == person.pk]


def pull_request_of(branch: Branch) -> str:
    """The page on which a person opens one, once the branch is pushed."""
    repository, title = branch.repository, f"{branch.issue.key}: {branch.issue.title}"
    link = git_address.pull_request_link(
        repository.address, branch=branch.name, into=repository.default_branch, title=title
    )
    return link if branch.pushed else ""


def push_revision(*, by: Principal, revision: Revision) -> Push:
    """That very commit, which the person has seen, though a later run may have added others."""
    require_person(by, "push a branch")
    with acting(by):
        if (daemon := daemon_to_push_with(by, revision.branch)) is None:
            raise Forbidden(
                "A push uses the git credentials of a computer that worked on this issue. Only its owner, or someone "
                "who may run its agent, can ask for one. You can download the patch."
            )
        return order_push(revision, daemon, by)


def ask_to_push(by: RunPrincipal) -> str:
    """Returns what the agent is told."""
    policy = by.run.agent.accepted_version.config.side_effect_policy
    if not by.run.has_checkout:
        raise Conflict("This run has no branch: its issue's project has no repository.")
    if policy == SideEffectPolicy.DENY:
        raise Denied("Refused: this agent's side-effect policy is deny. A person can review the branch and push it.")
    with acting(by):
        by.run.update(wants_push=True)
    when = "if a person then allows it" if policy == SideEffectPolicy.CONFIRM else "without asking"
    return f"When this run has succeeded and its work is committed, the branch will be pushed, {when}."


def push_as_asked(run: Run, *, besides: Collection[UUID]) -> None:
    """At its end, under the policies as they stand then, and with all that it has read by then."""
    if not (verdict := verdict_on(run, PUSH_BRANCH, {})).allowed:
        note_refusal(run, PUSH_BRANCH, verdict, "Its branch wasn't pushed.")
        return
    policy, daemon = run.agent.accepted_version.config.side_effect_policy, run.runtime and run.runtime.daemon
    for branch in (
        Branch.objects.worked_on().filter(issue=run.issue_id, repository__removed_at=None).exclude(pk__in=besides)
    ):
        if not (daemon and branch.tip) or branch.pushed == branch.tip.head or policy == SideEffectPolicy.DENY:
            continue
        if policy == SideEffectPolicy.ALLOW and not branch.tip.conflicts:
            order_push(branch.tip, daemon, RunPrincipal.at_work(run))
        else:
            Approval.objects.create(run=run, kind=Approval.Kind.PUSH, key=str(branch.tip.pk), call=_as_call(branch.tip))
    tell_its_person(run)


def note_refusal(run: Run, tool: str, verdict: Verdict, outcome: str) -> None:
    """Of what it had asked to be done at its end."""
    refused = {"outcome": ToolUse.Outcome.REFUSED, "rule": shorten(verdict.rule, 200), "untrusted": run.untrusted}
    ToolUse.objects.create(run=run, tool=tool, arguments={}, acts=True, **refused)
    run.update(warning=shorten(f"{outcome} {verdict.refusal_of(tool)}", 300))


def push_approved(approval: Approval) -> None:
    revision = Revision.objects.get(pk=approval.key)
    daemon = daemon_as_approved(approval, _as_call(revision), PUSH_BRANCH, {})
    order_push(revision, daemon, RunPrincipal.at_work(approval.run))


def daemon_as_approved(approval: Approval, call: dict[str, object], tool: str, arguments: Arguments) -> Daemon:
    """Raises unless `call`, which is what would be done now, is what the person saw and is still allowed."""
    runtime = approval.run.runtime
    if call != approval.call or not (runtime and runtime.daemon and runtime.daemon.token_digest):
        raise Conflict("The repository or the computer has changed since this was asked. Refuse it, and push by hand.")
    if not (verdict := verdict_on(approval.run, tool, arguments)).allowed:
        raise Conflict(f"{verdict.refusal_of(tool)} No approval overrides that. You can push by hand.")
    if why := _why_not_lent(approval.run):
        raise Conflict(why)
    return runtime.daemon


def pushes_due(daemon: Daemon) -> list[protocol.Push]:
    """Ends those that may no longer go out, since one can wait for days while its computer is offline."""
    waiting = daemon.pushes.filter(ended_at=None).order_by("created_at")
    if not waiting.exists():
        return []
    with writing(daemon.workspace_id):
        return [_as_order(push) for push in waiting if _still_stands(push)]


def end_push(daemon: Daemon, pushed: protocol.Pushed) -> None:
    with writing(daemon.workspace_id):
        for push in daemon.pushes.filter(pk=pushed.id).select_related("revision__branch__issue"):
            # One that was withdrawn may have been on its way already, and what happened is what counts.
            if not push.ended_at or (push.problem and not pushed.problem):
                _end(push, pushed.problem)


def order_push(revision: Revision, daemon: Daemon, by: Principal) -> Push:
    repository = revision.branch.repository
    repository.refresh_from_db()
    if repository.removed_at:
        raise Conflict(_is_removed(repository))
    same = daemon.pushes.filter(revision=revision, address=repository.address, ended_at=None)
    if not ((push := same.first()) and _still_stands(push)):
        run_id = by.run.pk if isinstance(by, RunPrincipal) else None
        push = daemon.pushes.create(revision=revision, address=repository.address, by=by.actor, run_id=run_id)
        audit.record(by, Audited.PUSH_ORDERED, revision.branch.name, push.pk, **_about(push))
    if _still_stands(push):
        events.tell_daemon(daemon.pk, _as_order(push))
    events.issue_changed(revision.branch.issue)
    return push


def why_agent_may_not(run: Run, calls: Mapping[str, Arguments]) -> str:
    """Publish now what this run asked for, by any of these calls. It stands on the right of whoever allowed it."""
    agent, allowed = run.agent, run.approvals.filter(kind=Approval.Kind.PUSH, allowed=True)
    people = list(Member.objects.filter(pk__in=allowed.values("decided_by"))) or [run.person]
    if not (present := [person for person in people if not person.removed_at]):
        return _has_left(people[0])
    if agent.archived:
        return f"{agent.name} is archived."
    if not any(Agent.objects.directed_by(person).filter(pk=agent.pk).exists() for person in present):
        return f"{present[0].actor.name} may no longer run {agent.name}."
    if agent.accepted_version.config.side_effect_policy == SideEffectPolicy.DENY:
        return f"{agent.name}'s side-effect policy is now deny."
    verdicts = {tool: verdict_on(run, tool, arguments) for tool, arguments in calls.items()}
    refusals = [verdict.refusal_of(tool) for tool, verdict in verdicts.items() if not verdict.allowed]
    return " ".join(refusals) if len(refusals) == len(calls) else ""


def _still_stands(push: Push) -> bool:
    """Ends it if not."""
    if why := _why_not_now(push):
        _end(push, why)
    return not why


def _why_not_now(push: Push) -> str:
    branch, run = push.revision.branch, push.run
    if branch.repository.removed_at:
        return _is_removed(branch.repository)
    if not git_address.is_same_place(push.address, branch.repository.address):
        return "The repository's address has changed since it was asked for."
    if run:
        calls: dict[str, Arguments] = {PUSH_BRANCH: {}} if run.wants_push else {}
        calls |= {} if run.wants_pull_request is None else {OPEN_PULL_REQUEST: run.wants_pull_request}
        return why_agent_may_not(run, calls) or _why_not_lent(run)
    person = Member.objects.get(pk=push.by_id)
    if person.removed_at:
        return _has_left(person)
    if push.daemon not in _daemons_open_to(person, branch):
        return f"{push.by.name} may no longer push from {push.daemon.name}."
    return ""


def _why_not_lent(run: Run) -> str:
    runtime = run.runtime
    if runtime and runtime.daemon and not runtime.shared and runtime.daemon.owner_id != run.agent.owner_id:
        return f"{runtime.name} is no longer shared."
    return ""


def _is_removed(repository: Repository) -> str:
    return f"{repository.name} is no longer among the project's repositories."


def _has_left(person: Member) -> str:
    return f"{person.actor.name} is no longer in the workspace."


def _end(push: Push, problem: str) -> None:
    push.ended_at, push.problem = timezone.now(), shorten(problem.replace("\0", ""), 1500)
    push.save()
    branch = push.revision.branch
    result = Audited.PUSH_FAILED if push.problem else Audited.PUSHED
    audit.record_of_server(branch.issue.workspace_id, result, branch.name, push.pk, **_about(push))
    if not push.problem:
        if git_address.is_same_place(push.address, branch.repository.address):
            Branch.objects.filter(pk=branch.pk).update(pushed=push.revision.head)
        end_wait_for_review(push.revision)
        record(push.by, branch.issue, HistoryEntry.Field.PUSHED, new=branch.name)
    elif push.run and not push.run.person.removed_at:
        notify({push.run.person_id: Notification.Kind.PUSH_FAILED}, actor=push.by, issue=branch.issue)
    follow_push(branch)
    events.issue_changed(branch.issue)


def _about(push: Push) -> dict[str, str]:
    return {"repository": push.address, "commit": push.revision.head, "computer": push.daemon.name}


def _as_order(push: Push) -> protocol.Push:
    checkout = checkout_of(Branch.objects.get(pk=push.revision.branch_id)).model_copy(update={"address": push.address})
    return protocol.Push(id=push.pk.hex, checkout=checkout, commit=push.revision.head)


def _as_call(revision: Revision) -> dict[str, object]:
    branch = revision.branch
    what: dict[str, JsonValue] = {
        "repository": branch.repository.address,
        "branch": branch.name,
        "commit": revision.head,
    }
    return as_json(protocol.ToolCall(id="push", title=f"pushing {branch.name}", action="push", input=what))
