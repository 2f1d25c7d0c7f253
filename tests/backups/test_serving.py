import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from cryptography.fernet import Fernet

from tests.backups.conftest import admin_command, refused, succeeded
from tests.support.installation import Installation, wait_for


def test_a_backup_made_while_serving_brings_everything_back(tmp_path):
    keys = {"CREWROOM_SECRET_KEY": "k" * 50, "CREWROOM_ENCRYPTION_KEY": Fernet.generate_key().decode()}
    file, starts, stop = tmp_path / "backup", tmp_path / "starts", threading.Event()
    with Installation(tmp_path / "old", keys) as old, Installation(tmp_path / "new") as new:
        ada = old.start().person("Ada", "owner")
        tools = old.command_tools(slow=f"echo once >> {starts}; echo working; sleep 600", tell='echo "${#KEY} letters"')
        old.start_daemon(ada, *tools)
        runtimes = ada.runtimes("slow", "tell")
        slow = ada.post("/v1/agents", name="Slow", runtime=runtimes["slow"]["id"])
        tell = ada.post("/v1/agents", name="Tell", runtime=runtimes["tell"]["id"], env={"KEY": "s3cret-value"})
        key = ada.new_issue(title="Zeppelin hangar")
        under_way, files = ada.mention(key, slow), f"/v1/issues/{key}/attachments"
        wait_for("the run", starts.exists, 60)
        wait_for("the local daemon", (old.data / "daemon/credentials.json").exists, 60)
        ada.browser()

        def churn():
            last = None
            while not stop.wait(0.05):
                added = ada.http.post(f"{files}?name=a.txt", content=b"Notes").raise_for_status().json()["id"]
                last, _ = added, last and ada.call("DELETE", f"{files}/{last}")

        with ThreadPoolExecutor(1) as pool:
            churning = pool.submit(churn)
            done = admin_command(old, "backup", file)
            stop.set()
            churning.result()
        succeeded(done)
        old.stop(old.server, signal.SIGKILL)

        assert "not empty" in refused(admin_command(old, "restore", file))
        assert "not started again: 1 run" in succeeded(admin_command(new, "restore", file))
        new.port, new.url = old.port, old.url
        new.start()

        assert [ada.http.get(f"{files}/{one['id']}").content for one in ada.all(files)] in ([b"Notes"], [b"Notes"] * 2)
        assert [found["key"] for found in ada.all("/v1/issues?q=zeppel")] == [key]
        assert ada.browser().get("/w/acme/issues").status_code == 200
        assert ada.succeeds(ada.mention(key, tell), seconds=90)["output"] == "12 letters"
        run = ada.get(f"/v1/runs/{under_way}")
        assert (run["status"], starts.read_text()) == ("interrupted", "once\n") and "backup" in run["reason"]
        identity = "daemon/machine_key"
        assert (new.data / identity).read_text() == (old.data / identity).read_text()
