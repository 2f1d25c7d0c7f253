"""Metrics, logs and the audit log of real servers."""

import json

import httpx2
import pytest

from tests.support.cluster import Cluster
from tests.support.installation import Installation, Person, wait_for
from tests.support.metrics import TOKEN, samples_in

pytestmark = pytest.mark.repeat
ME = "crewroom_http_requests_total GET /v1/me 200"


def scrape(url):
    reply = httpx2.get(f"{url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False)
    return samples_in(reply.raise_for_status().text)


def lines_in(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def test_one_server_is_watched_from_start_to_restore(tmp_path):
    env = {"CREWROOM_METRICS_TOKEN": TOKEN, "CREWROOM_LOG_FORMAT": "json"}
    with Installation(tmp_path / "first", env) as first:
        ada = first.start().person("Ada", "owner")
        made = ada.http.post("/v1/issues", json={"title": "PRIVATE title"})
        ada.succeeds(ada.mention(made.json()["key"], {"slug": "scout"}))
        for path in ("/v1/me", "/v1/issues?q=PRIVATE", "/PRIVATE", "/v1/PRIVATE", "/static/PRIVATE", "/mcp/PRIVATE"):
            ada.http.get(path)
        ada.http.request("PRIVATE", "/v1/me")
        ada.patch("/v1/budget", monthly_budget_eur=5)
        ada.browser()
        wait_for("its daemon", lambda: scrape(first.url)["crewroom_open_sockets daemon"] == 1, 60)
        samples, backup = scrape(first.url), tmp_path / "backup"
        assert first.command("admin", "backup", "--data-dir", first.data, backup).returncode == 0
        entries = {entry["kind"]: entry for entry in ada.all("/v1/audit")}

    assert (samples[ME], samples["crewroom_runs_ended_total succeeded"]) == (1, 1)
    assert samples["crewroom_http_request_duration_seconds_count /v1/issues/<str:key>/comments"] == 1
    lines = lines_in(first.output())
    for private in ("PRIVATE", ada.token, TOKEN, ada.sign_in_link.rpartition("/")[2]):
        assert private not in first.output() and private not in str(samples)
    [line] = [line for line in lines if line.get("request_id") == made.headers["X-Request-ID"]]
    assert line.items() >= {"role": "up", "actor": ada.id, "route": "/v1/issues", "status": 201}.items()
    assert {"time", "level", "workspace", "duration_ms"} <= line.keys()
    for kind, origin in {
        "workspace.budget_changed": ("Ada", "token", "operator-issued", "127.0.0.1"),
        "account.signed_in": ("Ada", "browser", "", "127.0.0.1"),
        "runtime.paired": ("Ada", "pairing_code", "", "127.0.0.1"),
        "token.made": ("The operator", "command_line", "crewroom admin add-user", ""),
        "server.backed_up": ("The operator", "command_line", "crewroom admin backup", ""),
    }.items():
        assert tuple(entries[kind][name] for name in ("actor_name", "how", "via", "address")) == origin
    assert entries["workspace.budget_changed"]["request_id"] in {line.get("request_id") for line in lines}

    with Installation(tmp_path / "second") as second:
        assert second.command("admin", "restore", "--data-dir", second.data, backup).returncode == 0
        restored = Person(second.start(), id=ada.id, token=ada.token)
        assert [entry["via"] for entry in restored.all("/v1/audit?kind=server.restored")] == ["crewroom admin restore"]
        assert restored.http.get("/metrics").status_code == 404 and not lines_in(second.output())


@pytest.mark.services
def test_any_web_server_gives_the_whole_and_every_role_logs_json(tmp_path):
    with Cluster(tmp_path, {"CREWROOM_METRICS_TOKEN": TOKEN}, webs=2, workers=2) as cluster:
        ada = cluster.start().person("Ada", "owner")
        cluster.start_daemon(ada, *cluster.command_tools(sayer="echo Done"))
        ada.runtimes("sayer")
        for web in cluster.webs * 5:
            ada.get(f"{web.url}/v1/me")
        ada.succeeds(ada.mention(ada.new_issue(), {"slug": "scout"}), 60)
        whole = {ME: 10, "crewroom_runs_ended_total succeeded": 1, "crewroom_open_sockets daemon": 1}
        whole |= {"crewroom_connected_daemons": 1, "crewroom_run_start_delay_seconds_count ordinary": 1}
        for web in cluster.webs:
            wait_for("the totals", lambda url=web.url: scrape(url).items() >= whole.items(), 30)
        wait_for("a sweep", lambda: scrape(cluster.webs[0].url)["crewroom_sweeper_last_run_timestamp_seconds"], 30)

        ada.get(f"{cluster.webs[0].url}/v1/me")
        cluster.webs[0].stop()
        cluster.redis.kill()
        assert scrape(cluster.webs[1].url)[ME] == 11
        wait_for("Celery to complain", lambda: '"logger": "celery' in cluster.workers[0].output(), 30)
        for part in cluster.roles:
            assert {json.loads(line)["role"] for line in part.output().splitlines()} == {part.role}
