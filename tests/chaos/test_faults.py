"""The short form of the fault suite. docs/faults.md tells how to run the long one."""

from copy import deepcopy
from pathlib import Path

import pytest

from tests.chaos.checker import RULES, breaches, was_given_up
from tests.chaos.schedule import Fault, plan
from tests.chaos.tally import shortfalls
from tests.chaos.tampering import TAMPERINGS, give_up
from tests.chaos.trial import run_trial
from tests.production.test_restarts import restart_under_runs

pytestmark = pytest.mark.timeout(900)
QUICK = {"apart": 0.6, "pause": 1.5, "heartbeat": 1}


def planted(*bugs):
    return {"PYTHONPATH": str(Path(__file__).with_name("planted")), "PLANT": " ".join(bugs)}


@pytest.mark.services
def test_production_loses_nothing_and_a_restart_drops_no_run_or_request(tmp_path):
    def restart(cluster, crew, outside):
        restart_under_runs(cluster, crew.ada, crew.ada.get(f"/v1/agents/{crew.agents['Talker']}"), outside)

    evidence = run_trial(tmp_path, "production", faults=13, seed=5659, then=restart, **QUICK)

    assert {fault.kind for fault in evidence.struck} == {"kill", "stop", "pause", "sleep", "wipe"}
    assert (breaches(evidence), shortfalls(evidence)) == ({}, [])


def test_embedded_mode_loses_nothing_and_the_checker_would_notice(tmp_path):
    evidence = run_trial(tmp_path, "embedded", faults=6, seed=437, **QUICK)

    assert ("server", "kill") in {(fault.part, fault.kind) for fault in evidence.struck}
    assert (breaches(evidence), shortfalls(evidence)) == ({}, [])
    assert {rule for rule, _, _ in TAMPERINGS} == {rule.__name__ for rule in RULES}
    for rule, words, tamper in TAMPERINGS:
        tamper(falsified := deepcopy(evidence))
        assert any(words in sentence for sentence in breaches(falsified).get(rule, ())), (rule, words)
    assert was_given_up(give_up(cut_off := deepcopy(evidence)), cut_off)
    evidence.payments.clear()
    assert shortfalls(evidence) == ["payments: 0, of at least 1"]


@pytest.mark.repeat
def test_bugs_planted_in_a_running_server_are_caught(tmp_path):
    bugs = planted("forgets_keys", "answers_twice", "ignores_access", "ignores_concurrency")

    found = breaches(run_trial(tmp_path, "embedded", faults=0, seed=1, pause=60, env=bugs))

    assert {"writes", "answers", "access", "concurrency"} <= found.keys()


@pytest.mark.repeat
def test_a_planted_bug_that_only_a_kill_shows_is_caught(tmp_path):
    bug, kills = planted("acknowledges_before_storing"), [[Fault(6, "server", "kill", 0)]] * 6

    found = breaches(run_trial(tmp_path, "embedded", faults=0, seed=1, pause=0.5, env=bug, schedule=kills))

    assert any("webhook" in sentence and "acknowledged and is stored 0" in sentence for sentence in found["writes"])


def test_a_seed_gives_one_schedule_which_spares_no_part():
    parts, sizes = ["web", "postgres", "redis"], {"faults": 200, "apart": 1, "lease": 45}
    faults, last = plan(parts, seed=1, **sizes)

    assert (faults, last) == plan(parts, seed=1, **sizes) != plan(parts, seed=2, **sizes)
    assert len(faults + last) == 200
    assert {fault.part for fault in faults if fault.kind == "kill"} == set(parts)
    assert min(fault.seconds for fault in faults if fault.kind == "sleep") > 45
