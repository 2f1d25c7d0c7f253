"""From an empty database to the first account, through every refusal on the way."""

import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psycopg
import pytest
from redis import Redis

from crewroom.api.rate_limits import PAIRINGS_A_MINUTE
from crewroom.data_folder import new_key
from tests.support.cluster import Cluster
from tests.support.installation import Installation, wait_for


def causes(done):
    assert done.returncode == 1 and "can't start:" in done.stderr, done.stderr
    return done.stderr.splitlines()[1:]


def test_an_empty_environment_is_told_all_that_it_lacks(tmp_path):
    installation = Installation(tmp_path)
    refused = installation.command("web", env={"DATABASE_URL": "", "REDIS_URL": ""})

    assert [re.search(r"[A-Z0-9]+_[A-Z0-9_]+", cause)[0] for cause in causes(refused)] == [
        *("DATABASE_URL", "REDIS_URL", "CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY", "CREWROOM_PUBLIC_URL"),
        "CREWROOM_S3_URL",
    ]
    assert not list((tmp_path / "home").iterdir())


@pytest.mark.repeat
@pytest.mark.services
def test_the_database_is_set_up_once_and_then_takes_only_its_own_keys(tmp_path):
    with Cluster(tmp_path, webs=1, workers=0, schedulers=0, own_services=False) as cluster:
        cluster.start_parts(cluster.services)
        early = causes(cluster.command("worker", env={"CREWROOM_PUBLIC_URL": "http://crew.example.com"}))
        assert len(early) == 2 and "plain HTTP" in early[0] and "Run `crewroom migrate`" in early[1]

        with ThreadPoolExecutor() as pool:
            both = list(pool.map(cluster.command, ["migrate"] * 2))
        assert [(done.returncode, done.stderr) for done in both] == [(0, "")] * 2

        others = {"CREWROOM_SECRET_KEY": new_key(), "CREWROOM_ENCRYPTION_KEY": new_key()}
        assert len(causes(cluster.command("scheduler", env=others))) == 2
        assert len(causes(cluster.command("migrate", env=others))) == 2
        assert "not the key" in cluster.command("admin", "sign-in-link", "--email", "a@example.com", env=others).stderr
        [unmounted] = causes(cluster.command("web", env={"CREWROOM_DATA_DIR": str(tmp_path / "elsewhere")}))
        assert "mounted" in unmounted

        cluster.env["CREWROOM_ENCRYPTION_KEY"] = f"{(rotated := new_key())},{cluster.env['CREWROOM_ENCRYPTION_KEY']}"
        assert cluster.command("admin", "rotate-key").returncode == 0
        cluster.env |= {"CREWROOM_ENCRYPTION_KEY": rotated, "CREWROOM_SECRET_KEY": new_key()}
        assert len(causes(cluster.command("migrate"))) == 1
        for name in ("DATABASE_URL", "REDIS_URL", *others):
            (tmp_path / name).write_text(cluster.env.pop(name) + "\n")
            cluster.env[f"{name}_FILE"] = str(tmp_path / name)
        link = cluster.command("migrate", "--new-keys").stdout.split()[-1]

        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind(f"\0crewroom-{cluster.port}")
            systemd.settimeout(20)
            cluster.webs[0].env = {"NOTIFY_SOCKET": f"@crewroom-{cluster.port}"}
            cluster.start_parts([*cluster.webs, cluster.nginx])
            assert systemd.recv(100) == b"READY=1"
        assert 'name="password"' in httpx2.get(link, trust_env=False).text
        assert cluster.person("Ada", "owner").get("/v1/me")["role"] == "owner"
        assert cluster.command("migrate").stdout == "The database is up to date.\n"
        assert not list(cluster.data.glob("*.key")) and not (cluster.data / "daemon").exists()


@pytest.mark.repeat
@pytest.mark.services
def test_many_processes_act_as_one_and_each_says_what_it_lacks(tmp_path):
    with Cluster(tmp_path, workers=1, schedulers=2) as cluster, httpx2.Client(trust_env=False, timeout=30) as http:
        cluster.start()
        web, [worker] = cluster.webs[0], cluster.workers

        def pair(server, address):
            asked = {"machine_key": "k" * 20, "name": "Laptop", "code": "wrong"}
            return http.post(f"{server.url}/v1/daemons/pair", json=asked, headers={"X-Forwarded-For": address})

        wait_for("a minute with time left in it", lambda: time.time() % 60 < 45)
        tries = [pair(cluster.webs[n % 2], "192.0.2.1").status_code for n in range(PAIRINGS_A_MINUTE + 1)]
        assert tries == [401] * PAIRINGS_A_MINUTE + [429] and pair(web, "192.0.2.2").status_code == 401
        secure = http.get(f"{web.url}/sign-in", headers={"X-Forwarded-Proto": "https"})
        assert secure.headers["Strict-Transport-Security"] == "max-age=31536000"
        claimed = http.get(f"{cluster.url}/sign-in", headers={"X-Forwarded-Proto": "https"})
        assert "Strict-Transport-Security" not in claimed.headers
        assert http.get(f"{web.url}/readyz", headers={"Host": "10.0.0.7:8420"}).status_code == 200

        worker.stop()
        with Redis.from_url(cluster.redis.url) as redis:
            redis.delete("celery")
            time.sleep(7)
            assert sum(b'"task": "sweep"' in sent for sent in redis.lrange("celery", 0, -1)) in (2, 3)
        worker.start()

        def each_says(check, state):
            for part in cluster.roles:
                wait_for(f"{part}'s {check}", lambda p=part: p.readiness().json()["checks"].get(check) == state, 60)
                assert state == "ok" or part.readiness().status_code == 503

        cluster.redis.pause()
        each_says("redis", "unreachable")
        assert pair(web, "192.0.2.3").status_code == 401 and http.get(f"{web.url}/healthz").status_code == 200
        cluster.redis.kill()
        cluster.redis.start()
        cluster.postgres.kill()
        each_says("database", "unreachable")
        wait_for("the last answer to go stale", lambda: http.get(f"{web.url}/healthz").status_code == 503, 5)
        cluster.postgres.start()
        wait_for("all to be ready", cluster.is_ready, 60)
        assert cluster.command("ready", "--port", worker.port).returncode == 0
        with psycopg.connect(cluster.postgres.url) as database:
            database.execute("DELETE FROM django_migrations WHERE app = 'runs'")
        each_says("migrations", "unapplied")
