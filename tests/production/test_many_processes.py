"""What one process must do, or not do, because there are others."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from crewroom import protocol, shared_counts
from crewroom.actions.claim import claim_for_built_in
from crewroom.actions.conversations import Step, store_step
from crewroom.actions.deployment import faults_in_keys, remember_keys
from crewroom.actions.leases import MAX_ATTEMPTS, hand_on
from crewroom.actions.presence import note_presence
from crewroom.actions.upkeep import sweep
from crewroom.data_folder import new_key
from runs.models import Run
from tests.model_api.conftest import model  # noqa: F401
from tests.model_api.crew import agent_on
from tests.support.cast import fresh, make_agent, mention
from tests.support.cluster import Cluster, RedisServer
from workspace.models import Presence


def test_silence_during_an_outage_interrupts_no_run_and_a_restart_buys_no_time(
    settings, ada, issue, computer, shared_agent
):
    settings.ROLE, long_ago = "worker", timezone.now() - timedelta(minutes=5)
    run = mention(ada, issue, shared_agent)
    computer.start()
    note_presence("web")
    Presence.objects.update(heard_at=long_ago)
    Run.objects.update(lease_expires_at=long_ago)

    sweep()
    note_presence("web")
    sweep()
    assert fresh(run).status == "running"

    Run.objects.update(lease_expires_at=long_ago)
    note_presence("web")
    sweep()
    assert fresh(run).status == "interrupted"


def test_a_run_is_handed_on_any_number_of_times_and_only_by_its_holder(owner, issue, model):  # noqa: F811
    agent, conversation, former = agent_on(owner, model), uuid4(), None
    run = mention(owner, issue, agent)

    for _ in range(MAX_ATTEMPTS + 1):
        lease = claim_for_built_in(agent.runtime).lease
        report = protocol.Report(lease=lease, first_seq=1, events=[protocol.Started()])
        assert store_step(lease, Step(conversation, "[]"), report, workspace_id=owner.workspace_id)
        if former:
            hand_on(owner.workspace_id, former)
        assert fresh(run).status == "running"
        hand_on(owner.workspace_id, former := lease)
        assert fresh(run).status == "queued"


def test_keys_are_remembered_only_if_they_open_the_secrets_that_are_there(settings, ada, computer):
    settings.ENCRYPTION_KEY = first = new_key()
    make_agent(ada, "Keeper", runtime=computer.runtime.pk, env={"SHOP_TOKEN": "a-long-secret"})
    settings.ENCRYPTION_KEY = new_key()
    assert "secrets can't be read" in remember_keys(replace=False)[0]

    settings.ENCRYPTION_KEY = f"{new_key()},{first}"
    assert remember_keys(replace=False) == []
    settings.ENCRYPTION_KEY, settings.SECRET_KEY = new_key(), new_key()
    assert [fault.split()[0] for fault in faults_in_keys()] == ["CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY"]
    assert remember_keys(replace=True) == [] == faults_in_keys()


@pytest.fixture
def redis(tmp_path, settings, monkeypatch):
    services = {"DATABASE_URL": "unused", "REDIS_URL": "unused"}
    server = RedisServer(Cluster(tmp_path, services, own_services=False)).start()
    settings.REDIS_URL = server.url
    monkeypatch.setattr(shared_counts, "_failed_at", float("-inf"))
    yield server
    server.kill()


@pytest.mark.services
def test_counts_and_paces_are_shared_and_outlast_redis(redis):
    here, there = (shared_counts.SharedCache(name, {}) for name in ("here", "there"))
    assert here.add("tries", 0, 60) and not there.add("tries", 0, 60)
    assert [here.incr("tries"), there.incr("tries")] == [1, 2]
    here.set("history", [1.5], 60)
    assert there.get("history") == [1.5] and there.delete("history") and here.get("history", []) == []
    assert shared_counts.take_turn("registry", 60) == 0 and 0 < shared_counts.take_turn("registry", 60) <= 60
    shared_counts.hold("registry", 600)
    shared_counts.hold("registry", 1)
    assert shared_counts.take_turn("registry", 60) > 60

    redis.wipe()
    assert here.incr("tries") == 1
    redis.kill()
    assert [here.incr("tries"), here.incr("tries"), there.incr("tries")] == [1, 2, 1]
    assert shared_counts.take_turn("registry", 60) == 0
