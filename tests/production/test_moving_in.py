"""From `crewroom up` to production as the manual says, with each slip on the way; and then through outages."""

import json
import re
import shutil
import time
from urllib.parse import urlsplit

import httpx2
import psycopg
import pytest

from crewroom.data_folder import DATABASE, new_key
from crewroom.pooling import PATIENT_SECONDS
from tests.backups.conftest import refused, succeeded
from tests.support.cluster import Cluster
from tests.support.installation import Installation, Person, wait_for
from tests.support.metrics import TOKEN

pytestmark = [pytest.mark.repeat, pytest.mark.services]


def test_no_slip_in_a_move_loses_or_hides_data(tmp_path):
    file = tmp_path / "move.backup"
    with Installation(tmp_path / "old") as old:
        del old.env["DATABASE_URL"], old.env["REDIS_URL"]
        ada = old.start().person("Ada", "owner")
        files = f"/v1/issues/{ada.new_issue()}/attachments"
        attached = f"{files}/{ada.http.post(f'{files}?name=a.txt', content=b'Notes').json()['id']}"
        wait_for("its daemon", (old.data / "daemon/credentials.json").exists, 60)
    assert "Its database is SQLite" in old.output()
    other_key, back_up = {"CREWROOM_SECRET_KEY": new_key()}, ("admin", "backup", file)
    assert "secret key" in refused(old.command(*back_up, "--data-dir", old.data, env=other_key))
    succeeded(old.command(*back_up, "--data-dir", old.data))

    with Cluster(tmp_path / "new", webs=1, workers=0, schedulers=0, own_services=False) as new:
        new.env |= dict(line.split("=", 1) for line in succeeded(new.command("admin", "backup-keys", file)).split())
        succeeded(new.command("admin", "restore", file))
        up = ("up", "--no-browser", "--port", new.port)
        for command in (up, back_up, ("admin", "sign-in-link", "--email", ada.email)):
            assert "Set DATABASE_URL" in refused(new.command(*command, env={"DATABASE_URL": ""}))
        assert not (new.data / DATABASE).exists()
        assert "SQLite database of its own" in refused(new.command(*up, "--data-dir", old.data))
        typo = {"CREWROOM_DATA_DIR": str(tmp_path / "typo/data")}
        assert "mounted" in refused(new.command("migrate", env=typo)) and not (tmp_path / "typo").exists()

        link = json.loads(new.start().command("admin", "sign-in-link", "--email", ada.email, "--json").stdout)
        ada = Person(new, id=ada.id, token=ada.token, **link)
        assert ada.http.get(attached).content == b"Notes"
        assert "used to start" in ada.browser().get("/w/acme/runtimes").text
        code = re.search(r"--pair ([\w-]+)", ada.submit("/w/acme/runtimes/pair").text)[1]
        new.spawn("daemon", "--state-dir", old.data / "daemon", "--url", new.url, "--pair", code, "--no-detect")
        wait_for("it to pair", lambda: "used to start" not in ada.browser().get("/w/acme/runtimes").text, 60)
        assert ada.browser().get("/w/acme/runtimes").text.count('id="computer-') == 1
        assert "secret key" in refused(new.command(*back_up, env=other_key))
        succeeded(new.command(*back_up))

        adopt = ("admin", "adopt-files")
        assert "lacks 1 file" in refused(new.command(*adopt, env=typo))
        assert "Lost: attachments/" in succeeded(new.command(*adopt, "--allow-gaps", env=typo))
        assert "another copy" in refused(new.command("migrate"))
        shutil.move(tmp_path / "typo/data", tmp_path / "moved")
        succeeded(new.command("migrate", env={"CREWROOM_DATA_DIR": str(tmp_path / "moved")}))

    with Cluster(tmp_path / "restored", webs=1, workers=0, schedulers=0, own_services=False) as restored:
        restored.env["CREWROOM_ENCRYPTION_KEY"] = new.env["CREWROOM_ENCRYPTION_KEY"]
        assert "sign in again" in succeeded(restored.command("admin", "restore", file))
        restored.start_parts(restored.webs)  # with no `migrate`

    with Installation(tmp_path / "stranger") as stranger:
        stranger.start()
        before = file.read_bytes()
        assert "another installation" in refused(stranger.command(*back_up, "--data-dir", stranger.data))
        assert file.read_bytes() == before and "Its database is PostgreSQL (127.0.0.1:" in stranger.output()


def test_a_user_who_does_not_own_the_database_is_told_so(tmp_path):
    with Cluster(tmp_path, webs=0, workers=0, schedulers=0, own_services=False) as cluster:
        url = urlsplit(cluster.env["DATABASE_URL"])
        user = f"guest_{url.path[1:]}"
        as_guest = {"DATABASE_URL": url.geturl().replace("//crewroom@", f"//{user}@")}
        with psycopg.connect(url.geturl(), autocommit=True) as database:
            database.execute(f"CREATE USER {user}")
            database.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
            database.execute(re.search("`(.*)`", refused(cluster.command("migrate", env=as_guest)))[1])
        succeeded(cluster.command("migrate", env=as_guest))


def test_an_outage_is_logged_once_and_waited_for_once(tmp_path):
    with Cluster(tmp_path, {"CREWROOM_METRICS_TOKEN": TOKEN}, webs=1, workers=1) as cluster:
        ada, [web] = cluster.start().person("Ada", "owner"), cluster.webs
        cluster.start_daemon(ada, *cluster.command_tools(sayer="echo Done"))
        ada.runtimes("sayer")

        def each_logs(text):
            for part in cluster.roles:
                wait_for(f"{part} to log {text}", lambda part=part: text in part.output())

        cluster.redis.kill()
        each_logs("Can't reach Redis")
        for _ in range(4):
            time.sleep(1)
            assert web.readiness().status_code == 503
        cluster.redis.start()
        each_logs("Redis is back")
        for part in cluster.roles:
            assert [part.output().count(text) for text in ("Can't reach Redis", "Redis is back")] == [1, 1]
            assert '"level": "error"' not in part.output()
        assert web.output().count("Not ready: redis unreachable.") == 1

        cluster.postgres.stop()
        first = ada.http.get("/v1/me", timeout=2 * PATIENT_SECONDS)
        later = ada.http.get("/v1/me", timeout=PATIENT_SECONDS / 3)
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        scrape = httpx2.get(f"{web.url}/metrics", headers=bearer, trust_env=False, timeout=PATIENT_SECONDS / 3)
        for reply in (first, later, scrape):
            assert reply.status_code == 503
            assert reply.json()["error"]["message"] == "The database didn't answer. Try again shortly."
        cluster.postgres.start()
        wait_for("its return", lambda: "The database is back." in web.output())
        assert ada.get("/v1/me")["role"] == "owner"

        cluster.postgres.stop()
        cluster.postgres.launch()
        assert ada.get("/v1/me")["role"] == "owner"  # a restart is ridden out again
