"""A real server is killed under a team's run, which comes to the same end as if it hadn't been."""

import signal
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.installation import Installation, wait_for
from tests.support.mcp_shop import shop_on_a_port
from tests.support.scripted_model.provider import ScriptedProvider
from tests.teams.doomed_desk import Desk, record_of, reply_with, step

STEPS = 5


@contextmanager
def desk_in(folder, kill_at=None):
    with ScriptedProvider() as model, shop_on_a_port(folder / "ledger") as shop:
        env = {"CREWROOM_PRIVATE_HOSTS": f"{model.host},{urlsplit(shop).netloc}"}
        with Installation(folder, env) as installation:
            yield Desk(installation, model, shop, folder / "ledger", kill_at=kill_at)
            assert "Traceback" not in installation.output()


def undisturbed(desk):
    desk.begin()
    result = desk.result()
    assert (result["outcome"], result["comments"], result["refunds"]) == ("done", ["A-17 is refunded."], ["A-17"])
    assert result["issues"] == ["File the papers", "Tell the customer"]
    assert {"message", "delegation", "result", "write", "call"} <= {entry["kind"] for entry in result["journal"]}
    return result


def test_one_run_outlasts_a_kill_after_every_step(tmp_path):
    with desk_in(tmp_path, kill_at=step(STEPS + 1)) as desk:
        expected = undisturbed(desk)

        desk.begin()
        for _ in range(STEPS - 1):
            desk.dies()
            desk.start(step())
        desk.dies()
        desk.start(step())  # which would kill it again, were there a step more

        assert desk.result() == expected


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with desk_in(tmp_path_factory.mktemp("desk")) as desk:
        desk.expected = undisturbed(desk)
        yield desk


KILLS = {
    **{f"after step {nth}": step(nth) for nth in range(1, STEPS + 1)},
    **{f"inside step {nth}": step(nth, uncommitted=True) for nth in range(1, STEPS + 1)},
    "after the first of two messages": record_of("refund_request"),
    "inside a message's transaction": record_of("note_order") | {"uncommitted": True},
    "after a read of shared state": record_of("read_shared"),
    "after an issue is made": record_of("File the papers"),
    "after a write": record_of("write_shared"),
    "after a delegation": record_of("score_order"),
    "as a read goes out": record_of("shop.find"),
    "after a read's reply": reply_with("FOUND"),
    "after the refund's reply": reply_with("REFUNDED"),
}


@pytest.mark.repeat
@pytest.mark.parametrize("when", KILLS)
def test_one_kill_changes_nothing(desk, when):
    desk.installation.stop(desk.installation.server)
    desk.start(KILLS[when])
    wait_for("the server", desk.installation.is_ready, 60)
    desk.begin()
    desk.dies()
    desk.start()

    assert desk.result() == desk.expected


@pytest.mark.repeat
@pytest.mark.parametrize("verdict", ["done", "not_done"])
def test_a_kill_with_the_refund_unanswered_waits_for_a_person(desk, verdict):
    """The shop has made it and holds its reply, or it was on record and never left."""
    server, held = desk.installation.server, desk.ledger.with_suffix(".hold")
    if verdict == "done":
        held.touch()
        desk.begin()
        wait_for("the refund", desk.ledger.read_text, 60)
        desk.installation.stop(server, signal.SIGKILL)
        held.unlink()
    else:
        desk.installation.stop(server)
        desk.start(record_of("shop.refund"))
        wait_for("the server", desk.installation.is_ready, 60)
        desk.begin()
        desk.dies()
    desk.start()

    assert desk.team_run("waiting")["status"] == "waiting"
    assert desk.ledger.read_text().split() == ["A-17"] * (verdict == "done")
    desk.decide(verdict)

    result = desk.result()
    [decision] = [entry for entry in result["journal"] if entry["kind"] == "decision"]
    assert decision["detail"].startswith("Ada said that shop.refund was")
    refunds = [entry["outcome"] for entry in result["journal"] if entry["name"] == "shop.refund"]
    assert refunds == (["done"] if verdict == "done" else ["not_done", "succeeded"])
    assert result | {"journal": None} == desk.expected | {"journal": None}


@pytest.mark.repeat
def test_a_member_on_a_daemon_works_through_the_servers_death_and_not_its_own(tmp_path):
    with Installation(tmp_path) as installation:
        ada, starts, gate = installation.start().person("Ada", "owner"), tmp_path / "starts", tmp_path / "gate"
        script = f"echo started >> {starts}; until rm {gate} 2>/dev/null; do sleep 0.1; done; echo Finished."
        flags = ["--no-detect", *installation.command_tools(slow=script)]
        daemon = installation.start_daemon(ada, *flags)
        leader = ada.post("/v1/agents", name="Lead", runtime=ada.runtimes("slow")["slow"]["id"])
        team = ada.post("/v1/teams", name="Desk", leader=leader["id"])

        def begin():
            starts.write_text("")
            key = ada.new_issue(assignee=team["id"])
            [run] = ada.all(f"/v1/runs?issue={key}")
            wait_for("its start", lambda: starts.read_text() and ada.events(run["id"]))
            return key, run["id"]

        def summed_up(key):
            return [said["body"] for said in wait_for("a summary", lambda: ada.comments_by(key, leader), 60)]

        key, _ = begin()
        installation.stop(installation.server, signal.SIGKILL)
        gate.touch()
        wait_for("its end", lambda: not gate.exists())
        installation.start()
        assert (summed_up(key), starts.read_text().count("started")) == (["Finished."], 1)

        key, run = begin()
        installation.stop(daemon, signal.SIGKILL)
        installation.start_daemon(ada, *flags)
        assert ada.run_in(run, seconds=60)["status"] == "interrupted"
        assert ada.all(f"/v1/team-runs?issue={key}")[0]["status"] == "waiting"
        gate.touch()
        ada.submit(f"/w/acme/runs/{run}/settle", attempt=1, go_on="true")
        assert (summed_up(key), starts.read_text().count("started")) == (["Finished."], 2)
