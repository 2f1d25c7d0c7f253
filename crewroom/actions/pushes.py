"""Pushing a branch: a person's own act, or an agent's side effect."""

from collections.abc import Collection
from uuid import UUID

from django.utils import timezone
from pydantic import JsonValue

from agents.config import SideEffectPolicy
from agents.models import Agent, Daemon
from agents.policy import PUSH_BRANCH, Arguments, Verdict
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
from workspace.models import Audited, HistoryEntry, Notification
from workspace.principal import Principal
from workspace.text import shorten


def daemon_to_push_with(by: Principal, branch: Branch) -> Daemon | None:
    """The last that worked on it, of those that are the person's own or that an agent they may run still uses."""
    runs = Run.objects.filter(issue=branch.issue_id, has_checkout=True, runtime__isnull=False)
    runnable = Agent.objects.runnable_by(by.member).active().filter(pk__in=runs.values("agent")).with_details()
    lent = {agent.runtime.daemon_id for agent in runnable if agent.runtime and not agent.has_lost_its_runtime}
    paired = Daemon.objects.paired().filter(runtimes__runs__in=runs).order_by("-runtimes__runs__claimed_at")
    return next((daemon for daemon in paired if daemon.pk in lent or daemon.owner_id == by.member.pk), None)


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
    if not runtime.shared and runtime.daemon.owner_id != approval.run.agent.owner_id:
        raise Conflict(f"{runtime.name} is no longer shared.")
    return runtime.daemon


def pushes_due(daemon: Daemon) -> list[protocol.Push]:
    return [_as_order(push) for push in daemon.pushes.filter(ended_at=None).order_by("created_at")]


def end_push(daemon: Daemon, pushed: protocol.Pushed) -> None:
    with writing(daemon.workspace_id):
        for push in daemon.pushes.filter(pk=pushed.id, ended_at=None).select_related("revision__branch__issue"):
            push.ended_at, push.problem = timezone.now(), shorten(pushed.problem.replace("\0", ""), 1500)
            push.save()
            branch = push.revision.branch
            result = Audited.PUSH_FAILED if push.problem else Audited.PUSHED
            audit.record_of_server(daemon.workspace_id, result, branch.name, push.pk, **_about(push))
            if not push.problem:
                if git_address.is_same_place(push.address, branch.repository.address):
                    Branch.objects.filter(pk=branch.pk).update(pushed=push.revision.head)
                end_wait_for_review(push.revision)
                record(push.by, branch.issue, HistoryEntry.Field.PUSHED, new=branch.name)
            elif push.by.is_agent:
                notify({push.revision.run.person_id: Notification.Kind.PUSH_FAILED}, actor=push.by, issue=branch.issue)
            follow_push(branch)
            events.issue_changed(branch.issue)


def order_push(revision: Revision, daemon: Daemon, by: Principal) -> Push:
    repository = revision.branch.repository
    repository.refresh_from_db()
    if repository.removed_at:
        raise Conflict(f"{repository.name} is no longer among the project's repositories.")
    push, is_new = Push.objects.get_or_create(
        revision=revision, daemon=daemon, address=repository.address, ended_at=None, defaults={"by": by.actor}
    )
    if is_new:
        audit.record(by, Audited.PUSH_ORDERED, revision.branch.name, push.pk, **_about(push))
    events.tell_daemon(daemon.pk, _as_order(push))
    events.issue_changed(revision.branch.issue)
    return push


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
