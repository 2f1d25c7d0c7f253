from uuid import uuid4

from django.utils import timezone
from pydantic_ai.messages import ModelResponse

from crewroom import protocol
from crewroom.actions.claim import claim_for_built_in
from crewroom.actions.conversations import Step, store_step
from crewroom.actions.leases import MAX_ATTEMPTS, expire_leases, renew_own_leases
from crewroom.tasks.model_api.history import History
from runs.models import Conversation, Run
from tests.model_api.crew import agent_on
from tests.support.cast import fresh, let_leases_lapse, mention


def test_a_silent_run_goes_on_elsewhere_but_not_for_ever(owner, issue, model):
    agent, conversation = agent_on(owner, model), uuid4()
    run, here = mention(owner, issue, agent), {"workspace_id": owner.workspace_id}

    for attempt in range(1, MAX_ATTEMPTS + 1):
        lease = claim_for_built_in(agent.runtime).lease
        report = protocol.Report(lease=lease, first_seq=1, events=[protocol.Started()])
        assert lease.attempt == attempt and store_step(lease, Step(conversation, "[]"), report, **here)
        Run.objects.update(lease_expires_at=timezone.now())
        renew_own_leases(owner.workspace_id, [lease])
        expire_leases()
        assert fresh(run).status == "running"

        let_leases_lapse()
        assert not store_step(lease, Step(conversation, "[]"), None, **here)  # so its former holder can't act

    assert fresh(run).status == "interrupted" and "5 times" in fresh(run).reason and Conversation.objects.count() == 1


def test_a_run_that_gets_on_has_its_five_tries_again(owner, issue, model):
    agent = agent_on(owner, model)
    run, conversation = mention(owner, issue, agent), uuid4()

    for gets_on in [False] * (MAX_ATTEMPTS - 1) + [True] + [False] * (MAX_ATTEMPTS - 1):
        assert fresh(run).status == "queued"
        lease, history = claim_for_built_in(agent.runtime).lease, History(conversation, [])
        if gets_on:
            history.hear(ModelResponse(parts=[]))
        report = protocol.Report(lease=lease, first_seq=1, events=[protocol.Started()])
        store_step(lease, history.step()(), report, workspace_id=owner.workspace_id)
        let_leases_lapse()

    assert fresh(run).status == "interrupted"
