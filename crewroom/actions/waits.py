"""Parking a run whose turn has ended while it waits for a person or a quota, and queueing it again."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Runtime
from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.billing import count_pledge
from crewroom.actions.cancel import offer_freed_slot
from crewroom.actions.inbox import tell_its_person
from crewroom.actions.writing import writing
from runs.models import Approval, Run, Turn
from runs.models.runs import Carried
from runs.reasons import in_utc
from runs.states import RunStatus
from workspace.precompiled import precompiled
from workspace.text import shorten

MAX_QUOTA_WAITS = 12
FIRST_QUOTA_WAIT, LONGEST_QUOTA_WAIT = timedelta(minutes=2), timedelta(hours=1)  # where no reset is told


def has_asked(run: Run) -> bool:
    """Whether something that it asked is still open, or was answered since its prompt was written."""
    if not run.used_token:
        return False
    calls = run.approvals.filter(kind=Approval.Kind.CALL, closed=False).exclude(decided_at__lte=run.claimed_at)
    return calls.exists() or run.questions.exclude(answered_at__lte=run.claimed_at).exists()


def park(run: Run, finished: protocol.Finished, *, status: RunStatus = RunStatus.WAITING, **fields: object) -> None:
    carried = Carried(
        attempts=run.attempt,
        seq=run.before.seq,  # until it is claimed again, since the end of this lease may be sent twice
        seconds=run.before.seconds + finished.seconds,
        **run.totals,
    )
    if run.status != status:
        run.move_to(status)
    run.approvals.filter(kind=Approval.Kind.TOOL).update(closed=True)
    ended = {"lease_expires_at": None, "token_digest": "", "step": ""}
    run.update(parked_at=timezone.now(), briefed_at=run.claimed_at, carried=asdict(carried), **ended, **fields)
    offer_freed_slot(run)
    follow_waits(run)


def park_after_cut(run: Run, *, status: RunStatus = RunStatus.WAITING) -> None:
    """Its lease had no end of its own, so its time counts up to its last event."""
    count_pledge(run)
    last_heard = run.events.order_by("seq").values_list("created_at", flat=True).last()
    seconds = max(0, (last_heard - run.claimed_at).total_seconds()) if last_heard and run.claimed_at else 0
    park(run, protocol.Finished(outcome="interrupted", seconds=seconds), status=status)


def is_in_doubt(run: Run) -> bool:
    """A team doesn't move past a call that may or may not have acted."""
    return run.team_run_id is not None and run.used_token and run.tool_uses.unanswered().exists()


def follow_late_reply(run_id: UUID) -> None:
    """The record now says what a person was to be asked."""
    run = Run.objects.get(pk=run_id)
    if run.status == RunStatus.WAITING and run.parked_at:
        Turn.objects.filter(run=run).update(went_on_at=timezone.now())
    if run.parked_at or run.has_ended:
        follow_waits(run)


def wait_for_quota(run: Run, finished: protocol.Finished) -> bool:
    """Or moves to the fallback model. False once it has waited too often."""
    assert finished.over_quota
    config, seconds = run.agent.accepted_version.config, finished.over_quota.resets_in_seconds
    if config.fallback_model not in ("", config.model) and not run.on_fallback:
        park(run, finished, on_fallback=True)
        return True
    if run.quota_waits >= MAX_QUOTA_WAITS:
        return False
    backoff = min(FIRST_QUOTA_WAIT * 2**run.quota_waits, LONGEST_QUOTA_WAIT)
    resets = timezone.now() + (timedelta(seconds=seconds) if seconds and seconds > 60 else backoff)
    if finished.over_quota.is_subscription and run.runtime_id:
        Runtime.objects.filter(pk=run.runtime_id).update(quota_resets_at=resets)
    reason = f"{finished.reason} It goes on by itself at {in_utc(resets)}."
    park(run, finished, resume_at=resets, quota_waits=run.quota_waits + 1, on_fallback=False, reason=reason)
    return True


def follow_waits(run: Run) -> None:
    """After anything that a run waits for has come or gone."""
    if run.parked_at and run.status == RunStatus.WAITING and not run.awaits_team:
        if is_in_doubt(run):
            run.update(reason="Waiting for a person to say whether a call that had no reply was done.")
        elif question := run.questions.unanswered().order_by("created_at").first():
            run.update(reason=f"Waiting for an answer: {shorten(question.text, 300)}")
        elif approval := run.approvals.undecided().order_by("created_at").first():
            run.update(reason=f"Waiting for a person to allow or refuse: {shorten(approval.call['title'], 200)}")
        elif not (run.resume_at and run.resume_at > timezone.now()):
            run.move_to(RunStatus.QUEUED, resume_at=None)
            events.wake(run.agent.runtime)
        elif run.reason.startswith("Waiting for"):
            run.update(reason=f"Its provider's quota is spent. It goes on by itself at {in_utc(run.resume_at)}.")
    tell_its_person(run)
    events.run_changed(run)


def take_answer(run: Run) -> None:
    run.questions.filter(answered_at=None).update(answered_at=timezone.now())
    follow_waits(run)


def stop_waiting_for_quota(run: Run) -> None:
    Runtime.objects.filter(agents=run.agent_id).update(quota_resets_at=None)
    run.update(resume_at=None)
    follow_waits(run)


def resume_those_due() -> None:
    due = Run.objects.filter(status=RunStatus.WAITING, resume_at__lte=(now := timezone.now()))
    for run_id, workspace_id in _due_by(now):
        with writing(workspace_id):
            for run in due.filter(pk=run_id):
                run.update(resume_at=None)
                follow_waits(run)


@precompiled
def _due_by(now: datetime) -> QuerySet[Run, Any]:
    return Run.objects.filter(status=RunStatus.WAITING, resume_at__lte=now).values_list("pk", "workspace")
