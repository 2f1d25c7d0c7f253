from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Runtime
from crewroom import protocol
from crewroom.actions.upkeep import sweep
from crewroom.actions.waits import MAX_QUOTA_WAITS
from runs.models import Run
from tests.support.cast import configure, fresh, inbox_of, mention, open_issue, reason


def over_quota(computer, work, **quota):
    return computer.finish(work, "", "failed", "Over the quota.", over_quota=protocol.OverQuota(**quota))


def let_the_quota_reset():
    Run.objects.exclude(resume_at=None).update(resume_at=timezone.now())
    Runtime.objects.exclude(quota_resets_at=None).update(quota_resets_at=timezone.now())
    sweep()


def test_a_run_waits_for_the_reset_and_then_goes_on_by_itself(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)

    run = over_quota(computer, computer.start(), resets_in_seconds=7200)
    sweep()

    assert run.status == "waiting" and "goes on by itself at" in run.reason
    assert abs(run.resume_at - timezone.now() - timedelta(hours=2)) < timedelta(minutes=1)
    assert computer.claim() is None and inbox_of(ada) == []
    let_the_quota_reset()
    assert computer.finish(computer.start()) == run and fresh(run).status == "succeeded"


@pytest.mark.parametrize("is_subscription", [True, False])
def test_agents_on_one_subscription_wait_together(is_subscription, ada, issue, computer, shared_agent, private_agent):
    mention(ada, issue, shared_agent)
    over_quota(computer, computer.start(), resets_in_seconds=7200, is_subscription=is_subscription)

    other = mention(ada, open_issue(ada).issue, private_agent)

    assert ("over its quota" in reason(other), computer.claim() is None) == (is_subscription, is_subscription)
    let_the_quota_reset()
    assert computer.claim()


def test_it_moves_to_the_fallback_at_once_and_back_after_a_wait(ada, issue, computer, shared_agent):
    configure(ada, shared_agent, model="big", fallback_model="small")
    mention(ada, issue, shared_agent)

    over_quota(computer, computer.start())
    second = computer.start()
    over_quota(computer, second)
    let_the_quota_reset()

    assert (second.model, computer.start().model) == ("small", "big")


def test_a_quota_that_never_resets_ends_in_a_failure(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)

    for _ in range(MAX_QUOTA_WAITS + 1):
        run = over_quota(computer, computer.start())
        let_the_quota_reset()

    assert run.status == "failed" and "Check the account" in run.reason
