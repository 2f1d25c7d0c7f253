import json
import signal

import httpx2

from tests.support.importing import SAMPLES
from tests.support.installation import wait_for


def as_(person):
    return {"CREWROOM_URL": person.installation.url, "CREWROOM_TOKEN": person.token}


def counts(finished):
    assert finished.returncode == 0, finished.stderr
    return [json.loads(finished.stdout)[name] for name in ("created", "updated", "unchanged", "skipped")]


def test_preview_import_and_move_to_another_workspace(running, tmp_path):
    here, there = (running.person("Ivy", "owner", workspace=name) for name in ("here", "there"))
    file, report = SAMPLES / "jira.csv", tmp_path / "report.csv"

    preview = running.command("import", file, "--dry-run", env=as_(here))
    assert "3 new" in preview.stdout and "Fixing → in_progress" in preview.stdout and not here.all("/v1/issues")
    assert "no account here (4): Sample Reporter, " in preview.stdout
    assert counts(running.command("import", file, "--json", "--report", report, env=as_(here))) == [3, 0, 0, []]
    assert report.read_text().count('"created"') == 3

    assert running.command("export", "-o", tmp_path / "all.json", env=as_(here)).returncode == 0
    assert running.command("login", env=as_(there)).stdout == "You are Ivy in there.\n"
    assert counts(running.command("import", tmp_path / "all.json", "--json")) == [3, 0, 0, []]
    assert there.get("/v1/issues/SHOP-2")["parent"] == "SHOP-1"


def test_a_failure_is_one_message(running, olive, tmp_path):
    (file := tmp_path / "dates.csv").write_text("Summary,Issue key,Created\nOne,A-1,01/02/2025")

    for arguments, says in (
        ([file], "“01/02/2025”"),
        ([file], "--dates day-first"),
        ([tmp_path / "none.csv"], "No such file"),
    ):
        failed = running.command("import", *arguments, env=as_(olive))
        assert failed.returncode == 1 and says in failed.stderr and failed.stderr.count("\n") == 1


def test_a_request_past_the_largest_attachment_is_refused_before_any_token_is_looked_at(running):
    reply = httpx2.post(f"{running.url}/v1/issues", content=bytes(50 * 2**20 + 1), trust_env=False)

    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "too_large")


def test_people_and_agents_work_during_an_import_and_it_outlasts_a_killed_server(installation):
    ada, total = installation.start().person("Ada", "owner"), 6000
    key, file = ada.new_issue(), installation.folder / "many.csv"
    file.write_text(
        "Summary,Issue key,Comment\n" + "".join(f"Old,A-{n},01/Jan/25 9:00 AM;x;Said\n" for n in range(1, total + 1))
    )
    job = ada.post("/v1/imports", name=file.name, size=file.stat().st_size)
    route = f"/v1/imports/{job['id']}"
    ada.http.post(f"{route}/parts", content=file.read_bytes())
    wait_for("the check", lambda: ada.get(route)["state"] == "ready", 60)
    ada.post(f"{route}/start")
    wait_for("the first rows", lambda: ada.get(route)["progress"])

    run = ada.mention(key, ada.all("/v1/agents")[0])
    assert ada.get(route)["state"] == "writing"
    installation.stop(installation.server, signal.SIGKILL)
    installation.start()

    wait_for("the rest", lambda: ada.get(route)["state"] == "done", 120)
    assert ada.get(route)["created"] == total
    assert ada.http.get("/v1/export/issues?q=said").text.count("\n") == total + 1
    assert len(ada.all(f"/v1/issues/A-{total}/comments")) == 1
    ada.succeeds(run, seconds=90)
