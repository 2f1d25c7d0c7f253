import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crewroom.observing import tallies
from runs.models import Run
from tests.support.cast import let_leases_lapse, mention, run_with
from tests.support.metrics import TOKEN, samples_in
from tests.support.team_runs import spend
from workspace.models import OpenSockets


@pytest.fixture
def new_process(db, settings, monkeypatch):
    def begin():
        monkeypatch.setattr(tallies, "_process", process := tallies._Process())
        process.has_saver = True  # the test saves, on its own connection

    settings.METRICS_TOKEN = TOKEN
    begin()
    return begin


def get(token=TOKEN):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})


def scrape():
    return samples_in(get().text)


def test_it_is_absent_without_a_token_and_refuses_any_other(new_process, settings):
    settings.METRICS_TOKEN = ""
    tallies.count(tallies.LEASES_EXPIRED)
    assert [get("").status_code, get().status_code, tallies._process.unsaved] == [404, 404, {}]

    settings.METRICS_TOKEN = TOKEN
    assert [get(token).status_code for token in ("", TOKEN[:-1], f"{TOKEN}é")] == [401] * 3


def test_it_follows_runs_leases_and_money(
    new_process, ada, issue, computer, shared_agent, django_capture_on_commit_callbacks
):
    assert scrape()["crewroom_sweeper_last_run_timestamp_seconds"] == 0
    with django_capture_on_commit_callbacks(execute=True):
        mention(ada, issue, shared_agent)
        Run.objects.update(created_at=timezone.now() - timedelta(seconds=40))
        spend(computer, work := computer.start(), 10)
        computer.finish(work)
        run_with(ada, shared_agent, "Goes silent")
        computer.start()
        let_leases_lapse()
        queued = run_with(ada, shared_agent, "Waits")
        Run.objects.filter(pk=queued.pk).update(created_at=timezone.now() - timedelta(hours=1))

    with CaptureQueriesContext(connection) as queries:
        text = get().text
    samples = samples_in(text)
    expected = {
        "crewroom_runs queued": 1,
        "crewroom_runs running": 0,
        "crewroom_runs_ended_total succeeded": 1,
        "crewroom_runs_ended_total interrupted": 1,
        "crewroom_runs_ended_total failed": 0,
        "crewroom_leases_expired_total": 1,
        "crewroom_connected_daemons": 1,
        "crewroom_run_start_delay_seconds_bucket 30.0 ordinary": 1,
        "crewroom_run_start_delay_seconds_bucket 60.0 ordinary": 2,
        "crewroom_oldest_queued_run_age_seconds ordinary": pytest.approx(3600, abs=300),
        "crewroom_oldest_queued_run_age_seconds batch": 0,
        "crewroom_sweeper_last_run_timestamp_seconds": pytest.approx(timezone.now().timestamp(), abs=300),
        "crewroom_month_spent_euros": 9,
        "crewroom_budget_spent_ratio": 9 / 200,
    }
    assert {name: samples[name] for name in expected} == expected
    assert not re.search("(?i)acme|reviewer|laptop|lovelace", text)
    of_runs = [query["sql"] for query in queries if 'FROM "runs_run"' in query["sql"]]
    assert len(of_runs) == 3 and all('"status"' in sql.partition("WHERE")[2] for sql in of_runs)
    documented = set(re.findall(r"crewroom_\w+", (Path(__file__).parents[2] / "docs/operations.md").read_text()))
    assert {name.removesuffix("_bucket") for name in documented} == set(re.findall(r"# TYPE (\w+)", text))


def test_processes_add_up_and_a_failed_save_loses_nothing(new_process, monkeypatch):
    for seconds in (0.01, 20):
        new_process()
        tallies.observe(tallies.REQUEST_SECONDS, seconds, "/v1/me")
        tallies.count_sockets("browser", +1)
        with monkeypatch.context() as outage, pytest.raises(OperationalError):
            outage.setattr(tallies, "_store", _fail)
            tallies.save()
        tallies.save()

    samples, name = scrape(), tallies.REQUEST_SECONDS.name
    assert [samples[f"{name}_bucket {most} /v1/me"] for most in ("0.005", "0.01", "10.0", "+Inf")] == [0, 1, 1, 2]
    assert (samples[f"{name}_sum /v1/me"], samples["crewroom_open_sockets browser"]) == (pytest.approx(20.01), 2)
    OpenSockets.objects.update(seen_at=timezone.now() - tallies.SILENCE)
    assert scrape()["crewroom_open_sockets browser"] == 1  # the other has died
    tallies.count_sockets("browser", -1)
    assert scrape()["crewroom_open_sockets browser"] == 0


def _fail(*_):
    raise OperationalError
