"""A run as its reader may see it. Someone who can't see the agent gets its name, state and answer, and no more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from agents.models import Agent, Runtime
from crewroom.web.settling import UnsettledCard, unsettled_by_run
from crewroom.web.steps import ApprovalCard, approval_card
from runs.models import Approval, Revision, Run
from runs.reasons import obstacle_to, reason_of
from runs.states import RETRYABLE, UNDER_WAY, RunStatus, TriggerKind
from workspace.precompiled import prepared
from workspace.principal import Principal


@dataclass(frozen=True)
class RunCard:
    run: Run
    reason: str
    may_stop: bool
    may_retry: bool
    may_run: bool
    has_obstacle: bool  # that the agent's page helps to mend
    approvals: list[ApprovalCard]
    unsettled: UnsettledCard | None
    revisions: list[Revision]
    blocked: list[tuple[str, bool]]  # addresses that its sandbox refused, and whether each is allowed by now
    may_allow: bool

    @property
    def retry_label(self) -> str:
        return "Try now" if self.run.resume_at else "Continue" if self.run.limit else "Retry"


def cards_for(by: Principal, runs: Iterable[Run]) -> list[RunCard]:
    """Takes runs from `visible_to(by).for_cards()`."""
    runs = list(runs)
    acted_on = {run.agent_id for run in runs if run.status != RunStatus.SUCCEEDED or run.wants_to_publish}
    runnable = set(_directed_by(by, list(acted_on))) if acted_on else set()
    latest_retries = {
        (run.agent_id, run.issue_id): run.created_at
        for run in sorted(runs, key=lambda run: run.created_at)
        if run.trigger == TriggerKind.RETRY and not run.is_direct
    }
    asked = defaultdict(list)
    waiting = [run.pk for run in runs if run.readable and (run.status in UNDER_WAY or run.wants_to_publish)]
    if waiting and _any_undecided():
        for approval in Approval.objects.undecided().filter(run__in=waiting).order_by("created_at"):
            asked[approval.run_id].append(approval)
    unsettled = unsettled_by_run(by, runs)
    revisions = defaultdict(list)
    with_code = [run.pk for run in runs if run.has_checkout]
    for revision in Revision.objects.filter(run__in=with_code).order_by("created_at") if with_code else ():
        revisions[revision.run_id].append(revision)
    refused = [run.runtime_id for run in runs if run.readable and run.blocked and run.runtime_id]
    runtimes = Runtime.objects.filter(pk__in=refused).select_related("daemon") if refused else ()
    daemons = {runtime.pk: runtime.daemon for runtime in runtimes}
    return [
        RunCard(
            run=run,
            reason=reason_of(run) if run.readable else "",
            may_stop=not run.has_ended and (run.readable or run.person_id == by.member.pk),
            may_retry=(
                (run.status in RETRYABLE and not run.is_followed)
                or (run.status == RunStatus.WAITING and bool(run.resume_at))
            )
            and run.agent_id in runnable
            and not run.agent.archived
            and latest_retries.get((run.agent_id, run.issue_id), run.created_at) <= run.created_at,
            may_run=run.agent_id in runnable,
            has_obstacle=run.readable
            and run.status == RunStatus.QUEUED
            and not run.agent.is_helper
            and bool(obstacle_to(run.agent)),
            approvals=[approval_card(approval, may_decide=run.agent_id in runnable) for approval in asked[run.pk]],
            unsettled=unsettled.get(run.pk),
            revisions=revisions[run.pk],
            blocked=[(address, address in daemon.allowed_hosts) for address in run.blocked if daemon and run.readable],
            may_allow=bool(daemon and daemon.owner_id == by.member.pk),
        )
        for run, daemon in ((run, daemons.get(run.runtime_id) if run.runtime_id else None) for run in runs)
    ]


@prepared
def _directed_by(by: Principal, agents: list[UUID]) -> QuerySet[Agent, UUID]:
    return Agent.objects.directed_by(by.member).filter(pk__among=agents).values_list("pk", flat=True)


@prepared
def _any_undecided() -> QuerySet[Approval, UUID]:
    return Approval.objects.undecided().values_list("pk", flat=True)[:1]
